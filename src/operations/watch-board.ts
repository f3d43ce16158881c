import { plural } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import { type Coverage, readCoverage } from "../board/coverage.ts";
import type { CompanyContext } from "../context.ts";
import type { StandingNotice } from "../notices/notices.ts";
import { listAgentRows } from "../paperclip/agents.ts";
import type { UnreadableRow } from "../paperclip/fields.ts";
import { issueLink } from "../slack/issue-link.ts";
import { dateTime, inline } from "../slack/text.ts";
import type { CheckResult } from "./trouble.ts";

/** A restart of Paperclip is worth nobody's attention. */
const SWEEPS_BEFORE_TELLING = 2;
const MOST_LINES = 10;
/** The check of Kiki's key and company reports these. */
const NO_ACCESS = [401, 403, 404];
/** What a proxy answers for a server that is down. */
const NO_SERVER = [502, 503, 504];

const ASK_FOR_UPDATE =
  "Kiki keeps trying. If Paperclip was just upgraded, ask whoever runs Kiki to upgrade Kiki too.";

/** Whether Kiki can read Paperclip, and every issue in it. */
export async function checkBoard(ctx: CompanyContext, standing: StandingNotice[]): Promise<CheckResult[]> {
  const coverage = await readCoverage(ctx);
  return [...checkOutage(ctx, coverage, standing), checkIssues(ctx, coverage.unreadable)];
}

function checkOutage(
  ctx: CompanyContext,
  { failure, polledAt, unobserved }: Coverage,
  standing: StandingNotice[],
): CheckResult[] {
  const company = inline(ctx.company.name);
  const notice = { key: "trouble:paperclip-down" };
  if (!failure) {
    const began = standing.find(({ key }) => key === notice.key)?.since;
    const outage = began ? unobserved.find(({ to }) => to > began) : unobserved.at(-1);
    const after = outage ? ` after ${formatSpan(elapsed(began ?? outage.from, outage.to))}` : "";
    const over = `Paperclip is back${after}, and Kiki is watching ${company} again.`;
    return polledAt ? [{ ...notice, over, announce: true }] : [];
  }
  const { since, reason, status } = failure;
  const over = "Paperclip answers again, but does not let Kiki in.";
  if (status && NO_ACCESS.includes(status)) return [{ ...notice, over }];
  if (elapsed(since, ctx.now()) < SWEEPS_BEFORE_TELLING * ctx.company.reaper.every) return [];

  const isDown = !status || NO_SERVER.includes(status);
  const headline = isDown
    ? `Paperclip is not answering, so ${company} is not being watched`
    : `Kiki cannot read the issues of ${company}, so they are not being watched`;
  const paragraphs = [
    `Since ${dateTime(since)}, Kiki has not been able to look for stuck work, questions or proposals. Its last try ended with:\n> ${inline(reason, 300)}`,
    `${isDown ? "Check that Paperclip is running." : "Paperclip's log may say why."} Decisions that you make here are kept until it is back, and you will hear when it is.`,
  ];
  return [{ ...notice, over, trouble: { priority: "critical", since, headline, paragraphs } }];
}

function checkIssues(ctx: CompanyContext, rows: UnreadableRow[]): CheckResult {
  const result = {
    key: "trouble:unreadable-issues",
    over: "Kiki can read every issue again.",
  };
  if (rows.length === 0) return result;
  const shown = firstOf(rows);
  const name = (row: UnreadableRow): string => issueLink(ctx, row.name);
  const them = rows.length === 1 ? "it" : "them";
  return {
    ...result,
    trouble: {
      priority: "high",
      issueIds: rows.map(({ id }) => id),
      headline: `Kiki cannot read ${plural(rows.length, "issue")} of ${inline(ctx.company.name)}`,
      paragraphs: [
        `Kiki would not notice if work on ${them} stopped, so look at ${them} in Paperclip. The other issues are watched as usual.`,
        linesOf(rows, name),
        ASK_FOR_UPDATE,
      ],
      news: shown.map((row) => ({ id: row.id, text: `Kiki cannot read ${name(row)} either.` })),
    },
  };
}

export async function checkAgents(ctx: CompanyContext): Promise<CheckResult[]> {
  const { unreadable: rows } = await listAgentRows(ctx.paperclip, ctx.company.id);
  const result: CheckResult = { key: "trouble:unreadable-agents", over: "Kiki can read every agent again." };
  const name = (row: UnreadableRow): string => inline(row.name);
  if (rows[0]) {
    result.trouble = {
      priority: "high",
      headline: `Kiki cannot read ${rows.length === 1 ? `the agent ${name(rows[0])}` : plural(rows.length, "agent")}`,
      paragraphs: [
        `Kiki cannot restart ${rows.length === 1 ? "its" : "their"} work or say why it has stopped. The other agents are watched as usual.`,
        linesOf(rows, name),
        ASK_FOR_UPDATE,
      ],
      news: firstOf(rows).map((row) => ({ id: row.id, text: `Kiki cannot read ${name(row)} either.` })),
    };
  }
  return [result];
}

function firstOf(rows: readonly UnreadableRow[]): UnreadableRow[] {
  return rows.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).slice(0, MOST_LINES);
}

function linesOf(rows: readonly UnreadableRow[], name: (row: UnreadableRow) => string): string {
  const lines = firstOf(rows).map((row) => `> ${name(row)}: ${inline(row.problem, 120)}`);
  const more = rows.length > MOST_LINES ? [`and ${rows.length - MOST_LINES} more`] : [];
  return ["What Paperclip sent is not what Kiki expects:", ...lines, ...more].join("\n");
}
