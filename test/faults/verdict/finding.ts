/** `undone` is work that Kiki may yet get to. Nothing mends what is `broken`. */
export interface Finding {
  kind: "broken" | "undone";
  text: string;
}

export const broken = (text: string): Finding => ({ kind: "broken", text });
export const undone = (text: string): Finding => ({ kind: "undone", text });
