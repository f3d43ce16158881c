import type { AskedQuestion } from "../paperclip/interactions.ts";
import type { AnswerChoice } from "../requests/request.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { issuePrefixOf, typedWords } from "../slack/commands/typed-text.ts";

// What typed words are taken to mean.

/** A name, a span of time, or a few words to search for. */
const MOST_ARGUMENTS = 3;
/** They follow a verb in a sentence, and begin no command's arguments. */
const PROSE = /^(?:the|a|an|our|my|this|that|out|up|on|for|about|why|how|what|is|page|me|us)$/i;

/** "status" and "ACM-7" are commands. "Pause the campaign" and "ACM-7 needs a follow-up" are work. */
export function isCommand(
  text: string,
  subcommands: readonly Pick<Subcommand, "name" | "takes">[],
  companyNames: string[],
): boolean {
  const typed = typedWords(text);
  const ending = typed.findIndex(
    (word, index) =>
      word.toLowerCase() === "in" &&
      companyNames.some(
        (name) =>
          name.toLowerCase() ===
          typed
            .slice(index + 1)
            .join(" ")
            .toLowerCase(),
      ),
  );
  const [first = "", ...rest] = ending > 0 ? typed.slice(0, ending) : typed;
  if (issuePrefixOf(first) || /^help\W*$/i.test(first)) return rest.length === 0;
  const subcommand = subcommands.find(({ name }) => name === first.toLowerCase());
  if (!subcommand || rest.length === 0) return subcommand !== undefined;
  if (!subcommand.takes || subcommand.name === "new" || text.trim().includes("\n")) return false;
  return rest.length <= MOST_ARGUMENTS && !PROSE.test(rest[0] ?? "");
}

/** Undefined if the question takes only its choices, and the words are none of them. */
export function answerIn(
  words: string,
  { id, options, allowOther }: AskedQuestion,
): AnswerChoice | undefined {
  const comparable = (text: string): string => text.trim().replace(/[.!]$/, "").toLowerCase();
  const picked = options.find(({ label, freeText }) => !freeText && comparable(label) === comparable(words));
  if (picked) return { verb: "answer", parts: [{ id, optionIds: [picked.id] }] };
  const free = options.find(({ freeText }) => freeText);
  return allowOther || free
    ? { verb: "answer", parts: [{ id, optionIds: free ? [free.id] : [], text: words }] }
    : undefined;
}
