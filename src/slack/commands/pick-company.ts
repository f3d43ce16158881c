import { UserError } from "../../base/errors.ts";
import type { CompanyContext } from "../../context.ts";
import { refusalFor } from "../access.ts";
import { issuePrefixOf } from "./typed-text.ts";

/** The company that a command is about, and its words without a closing "in COMPANY". */
export async function pickCompany(
  companies: readonly CompanyContext[],
  words: string[],
  { userId, channelId }: { userId: string; channelId: string },
  anyWillDo = false,
): Promise<{ ctx: CompanyContext; words: string[] }> {
  for (const [index, word] of words.entries()) {
    if (word.toLowerCase() !== "in") continue;
    const named = words
      .slice(index + 1)
      .join(" ")
      .toLowerCase();
    const ctx = companies.find(({ company }) =>
      [company.name, company.issuePrefix].some((name) => name.toLowerCase() === named),
    );
    if (ctx) return { ctx, words: words.slice(0, index) };
  }
  const prefix = issuePrefixOf(words[0] ?? "");
  const byIssue = companies.filter(({ company }) => company.issuePrefix === prefix);
  const byChannel = companies.filter(({ company }) => company.channelId === channelId);
  const [evident] = [byIssue, byChannel, companies].find((candidates) => candidates.length === 1) ?? [];
  if (evident) return { ctx: evident, words };

  const refusals = await Promise.all(companies.map((one) => refusalFor(one, userId, "read")));
  const readable = companies.filter((_, index) => !refusals[index]);
  // Someone who may read none is refused by any of them, and learns no names.
  const ctx = readable[0] ?? companies[0];
  if (ctx && (anyWillDo || readable.length <= 1)) return { ctx, words };
  const endings = readable.map(({ company }) => `"in ${company.issuePrefix}" for ${company.name}`);
  throw new UserError(`Which company? Use its channel, or end the command with ${endings.join(" or ")}.`);
}
