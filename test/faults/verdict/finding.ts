/** `undone` is work that Kiki may yet get to. Nothing mends what is `broken`. */
export interface Finding {
  kind: "broken" | "undone";
  text: string;
}

export const broken = (text: string): Finding => ({ kind: "broken", text });
export const undone = (text: string): Finding => ({ kind: "undone", text });

export function* exactlyOne(count: number, what: string): Generator<Finding> {
  if (count !== 1) yield (count === 0 ? undone : broken)(`${what}: ${count}, not 1`);
}
