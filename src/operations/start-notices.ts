import { lastRecovery } from "../../db/company-state.ts";
import { DAY, elapsed } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { standingNotices, tellNews } from "../notices/notices.ts";
import { dateTime, inline } from "../slack/text.ts";
import { type CheckResult, reportResult } from "./trouble.ts";

const SETTINGS = "trouble:settings";

const LOSSES = {
  channel: "Kiki is not in the channel NAME.",
  "channel to learn from": "Kiki is no longer in the channel NAME, and does not learn from it.",
  person: "NAME is no longer in this Slack workspace, and gets no DMs.",
  agent: "The agent NAME is gone from Paperclip. Kiki gives it no more reviews or other work.",
  project: "The project NAME is gone from Paperclip, and gets no more reviews or cards.",
};

/** A name in the settings that once worked. What it meant is gone, or has passed its name on to another. */
export type LostName = { kind: keyof typeof LOSSES; typed: string } & (
  | { isIdKnown: boolean }
  | { keeps: string; namesakeId: string }
);

/** One notice for all of them, until a start finds none. */
export async function tellOfLostNames(ctx: CompanyContext, file: string, lost: LostName[]): Promise<void> {
  const news = lost
    .filter((name) => !isReportedElsewhere(name))
    .map((name) => ({ id: `${name.kind}:${name.typed}`, text: sentenceOn(name) }));
  const result: CheckResult = { key: SETTINGS, over: "Kiki finds everything that its settings name." };
  if (news.length > 0) {
    ctx.log.warn({ names: news.map(({ id }) => id) }, "Names in the settings no longer mean what they did");
    result.trouble = {
      priority: "medium",
      headline: `Kiki's settings for ${inline(ctx.company.name)} are out of date`,
      paragraphs: [
        ...news.map(({ text }) => `• ${text}`),
        `Everything else runs as before. Correct ${inline(file)} on Kiki's machine, and restart Kiki.`,
      ],
      news,
    };
  }
  await reportResult(ctx, await standingNotices(ctx, { key: SETTINGS }), result);
}

/** These can go while Kiki runs as well, so their ids are watched all the time. */
function isReportedElsewhere(name: LostName): boolean {
  return "isIdKnown" in name && name.isIdKnown && (name.kind === "channel" || name.kind === "person");
}

function sentenceOn(name: LostName): string {
  const typed = `“${inline(name.typed)}”`;
  if ("isIdKnown" in name) return LOSSES[name.kind].replace("NAME", () => typed);
  return `${typed} is now called “${inline(name.keeps)}”, and Kiki stays with it. If you mean the new ${typed}, name it by its id, ${inline(name.namesakeId)}.`;
}

/** Says once that the name in the settings now stands for another company. */
export function tellOfNewCompany(ctx: CompanyContext, formerId: string): Promise<void> {
  const company = inline(ctx.company.name);
  return tellNews(
    ctx,
    `replaces:${formerId}`,
    [
      `*The ${company} that Kiki watched is no longer in Paperclip, so Kiki now watches the new company of that name.*`,
      "The old one's messages need nothing more. Its rules, snoozes and pause are not carried over.",
    ].join("\n"),
  );
}

/** Says once that Kiki replaced its damaged database, and what that may have cost. */
export async function tellOfRecovery(ctx: CompanyContext): Promise<void> {
  const recovery = await lastRecovery(ctx.db);
  // A company that is added later lost nothing.
  if (!recovery || elapsed(recovery.at, new Date()) > 7 * DAY) return;
  const { at, state, backupTakenAt, setAsideAs } = recovery;
  const company = inline(ctx.company.name);
  const [start, since] = backupTakenAt
    ? [`its backup of ${dateTime(backupTakenAt)}`, " since then"]
    : ["an empty one, as there was no backup", ""];
  await tellNews(
    ctx,
    `recovered:${at.getTime()}`,
    [
      `*Kiki's database was damaged, so Kiki went on from ${start}.* It is watching ${company} again.`,
      `Kiki may have forgotten who is on a notice, rules that were adopted, and its audit trail${since}. Set again what you miss. What is in Paperclip is not affected.`,
      `The database ${inline(state)}.${setAsideAs ? ` It is kept in ${inline(setAsideAs)}.` : ""}`,
    ].join("\n"),
  );
}
