import type { Choice } from "../../../db/schema/proposals.ts";

const CHOICES = new Map<string, Choice>([
  ["white_check_mark", "approved"],
  ["+1", "approved"],
  ["thumbsup", "approved"],
  ["x", "rejected"],
  ["-1", "rejected"],
  ["thumbsdown", "rejected"],
]);

/** What a reaction such as `+1::skin-tone-2` asks for, if anything. */
export function choiceOf(reaction: string): Choice | undefined {
  return CHOICES.get(reaction.split("::")[0] ?? "");
}
