import { createHash } from "node:crypto";

const filler = new Set(
  "please pls just we you a an the do bitte wir der die das alsjeblieft aub graag wij de het een".split(" "),
);

/** The same for sentences that differ only in case, punctuation or filler words. */
export function ruleKey(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/n['’]t\b|(?<=\bdo)nt\b/g, " not")
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  const essence = words?.filter((word) => !filler.has(word)).join("") ?? "";
  return createHash("sha256").update(essence).digest("hex").slice(0, 16);
}
