import { UserError } from "../../base/errors.ts";
import { nearest } from "../../base/text.ts";
import type { CompanyContext, Kiki } from "../../context.ts";
import { belongingOf } from "../../projects/belonging.ts";
import { channelsOf, narrowedTo, projectsOfChannel, seesAll } from "../../projects/sight.ts";
import { veiled } from "../../projects/veil.ts";
import { anyOf, mayRead, refusalFor, seenBy, whoMay } from "../access.ts";
import type { Reply } from "../controls.ts";
import { showForm } from "../private-reply.ts";
import { inline } from "../text.ts";
import type { Subcommand } from "./subcommand.ts";
import { issuePrefixOf, typedWords } from "./typed-text.ts";

export interface Invocation {
  text: string;
  userId: string;
  channelId: string;
  /** Turning a page runs the command again, which only a reading command may. */
  isRepeat?: boolean;
  /** A message in Kiki's DM has none, and so opens no form. */
  triggerId?: string;
}

export async function answerCommand(
  kiki: Kiki,
  subcommands: readonly Subcommand[],
  invocation: Invocation,
): Promise<Reply | undefined> {
  const typed = typedWords(invocation.text);
  const [first = "help", ...rest] = issuePrefixOf(typed[0] ?? "") ? ["status", ...typed] : typed;
  if (first.toLowerCase() === "help") return help(subcommands, kiki);
  const subcommand = subcommands.find(({ name }) => name === first.toLowerCase());
  if (!subcommand) return unknown(first, subcommands);
  if (invocation.isRepeat && subcommand.access !== "read") return "That command is not run a second time.";

  const { ctx, words } = await pickCompany(kiki.companies, rest, invocation, subcommand.isForAllCompanies);
  const args = words
    .map((word) => (issuePrefixOf(word) === ctx.company.issuePrefix ? word.toUpperCase() : word))
    .join(" ");
  const { userId, triggerId, channelId: channel } = invocation;
  const { access, shows } = subcommand;
  const needsSubject = ctx.company.projects.length > 0 && (await mayRead(ctx, userId));
  const about = needsSubject ? await subcommand.about?.(ctx, args) : undefined;
  const isNamed = (await belongingOf(ctx, about)).length > 0;
  const seen = await seenBy(ctx, userId);
  const refusal =
    (await refusalFor(ctx, userId, access, about)) ?? (isNamed ? undefined : await beyondSight(seen, shows));
  if (refusal) return refusal;
  const here = shows === "this channel" ? projectsOfChannel(ctx, channel) : [];
  const reply = await subcommand.run({
    ctx: here.length > 0 ? narrowedTo(seen, here) : seen,
    userId,
    args,
    typed: invocation.text.trim().replace(/^\S+\s*/, ""),
    channelId: channel,
    openForm: triggerId ? (form) => showForm(kiki.slack, form, { triggerId }, { channel }) : undefined,
  });
  return veiled(seen, reply);
}

async function beyondSight(seen: CompanyContext, shows: Subcommand["shows"]): Promise<string | undefined> {
  if (shows === "no project" ? seen.sight?.company !== false : shows || seesAll(seen)) return undefined;
  return `That covers more than the projects that you can see. Ask ${await anyOf(seen, await whoMay(seen, "change"))}.`;
}

const EVERY_DAY = [
  "*Every day*",
  "1. *Give work:* write `@Kiki` and what you want in any thread, or tell Kiki in its DM. You check a draft first.",
  "2. *See what needs you:* Kiki's Home tab, or `/kiki status`.",
  "3. *See what an agent is doing, or its result:* `/kiki` and the issue's id.",
  "4. *Tell an agent something:* write `@Kiki` and your words in the issue's thread.",
  "5. *Find an issue:* `/kiki find WORDS`.",
];

function help(subcommands: readonly Subcommand[], { companies }: Kiki): Reply {
  const hasOwners = companies.some(({ company }) => company.projects.length > 0);
  const lines = (reads: boolean): string[] =>
    subcommands
      .filter(({ access }) => (access === "read") === reads)
      .map(({ name, takes, summary }) => `\`/kiki ${name}${takes ? ` ${takes}` : ""}\` ${summary}`);
  return [
    ...EVERY_DAY,
    "",
    "*All commands, for everyone in the company's channel*",
    ...lines(true),
    "`/kiki help` This list.",
    hasOwners
      ? "*For leads and approvers. Owners may use those that name their project or its issues*"
      : "*For leads and approvers*",
    ...lines(false),
    ...(companies.length > 1 ? ["Outside a company's channel, end a command with `in COMPANY`."] : []),
  ].join("\n");
}

function unknown(word: string, subcommands: readonly Subcommand[]): Reply {
  const near = nearest(word, [...subcommands.map(({ name }) => name), "help"]);
  const advice = near ? `Did you mean \`/kiki ${near}\`?` : "`/kiki help` lists them.";
  return `"${inline(word, 60)}" is not one of Kiki's commands. ${advice}`;
}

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
  const byChannel = companies.filter((one) => channelsOf(one).includes(channelId));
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
