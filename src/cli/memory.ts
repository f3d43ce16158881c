import { setFlagsFromString } from "node:v8";

/** Sets V8's flags for a command, before it loads its code. */
export function saveMemory(command: string): void {
  // Optimising the embedded database's WebAssembly takes seconds and 70 MB, and makes small queries no faster.
  // `gc` gives back what a closed one held.
  setFlagsFromString("--liftoff-only --expose-gc");
  // Where memory is plentiful, V8 lets the heap grow to several times what is in use before it collects.
  if (command === "start") setFlagsFromString("--heap-growing-percent=20 --semi-space-growth-factor=1");
}
