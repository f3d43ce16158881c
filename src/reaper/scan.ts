import pLimit from "p-limit";
import { capitalised, oneLine, plural, sentences, times } from "../base/text.ts";
import { type Clock, elapsed, formatSpan, SECOND } from "../base/time.ts";
import { type Board, type BoardIssue, scanBoard } from "../board/board.ts";
import type { ReaperPolicy } from "../config/reaper-settings.ts";
import type { Paperclip } from "../paperclip/client.ts";
import type { PaperclipCompany } from "../paperclip/companies.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { isChat } from "../paperclip/issue-detail.ts";
import { issueUrl } from "../paperclip/issues.ts";
import {
  type Account,
  type AccountEntry,
  accountOf,
  countStandings,
  rootsOf,
  STANDINGS,
  sinceOf,
  summaryOf,
  type Unread,
} from "./account.ts";
import { type Assessment, assess } from "./assess.ts";
import { type Cause, causeLabel } from "./causes.ts";
import { type CompanyFacts, readCompanyFacts, readIssueFacts } from "./facts.ts";
import { type OwnMoveOf, wordsOf } from "./reading.ts";
import { isSmall, namesIn, type RowContext, watchOfRow } from "./schedule.ts";

// The account of the board from Paperclip alone, for `kiki scan` and the MCP server. Only ever GETs.

interface ScanEntry {
  issue: string;
  company: string;
  title: string;
  agent: string;
  status: string;
  priority: string;
  since: Date;
  seconds: number;
  evidence: string;
  /** How many issues wait for this one. */
  behind: number;
  url: string;
}

export interface Scan {
  /** Issues that are open and assigned to an agent. */
  watched: number;
  /** Every open issue is counted once. */
  counts: Account["counts"];
  /** Most urgent first. `nudges` are those of a running Kiki that are unanswered, and `next` is what it would do. */
  stalls: (ScanEntry & { cause: Cause; nudges: number; escalated: boolean; next: string })[];
  waiting: (ScanEntry & { on: OwnMoveOf<"person">["on"] })[];
  /** Companies and issues that could not be read. */
  problems: { where: string; why: string }[];
}

interface ScanContext {
  paperclip: Paperclip;
  policy: ReaperPolicy;
  now: Clock;
  /** Reads every issue, however long that takes. */
  all?: boolean;
  /** When each snooze ends, by the id of its issue or agent. */
  snoozes?: Map<string, Date>;
  onProgress?: (read: number, total: number) => void;
  /** Lets another flow look at a company, without reading its board again. */
  onBoard?: (company: CompanyFacts & { name: string }, board: Board) => Promise<void>;
}

const AT_ONCE = 4;
/** For each company. At ten requests an issue, a large board would keep Paperclip busy for many minutes. */
const MOST_READS = 500;

export function emptyScan(): Scan {
  return { watched: 0, counts: countStandings([]), stalls: [], waiting: [], problems: [] };
}

/** Adds what it finds to `scan`. */
export async function scanCompanies(
  context: ScanContext,
  companies: Pick<PaperclipCompany, "id" | "name">[],
  scan = emptyScan(),
): Promise<Scan> {
  for (const company of companies)
    await scanCompany(context, company, scan).catch(asProblem(scan, company.name));
  return scan;
}

function asProblem(scan: Scan, where: string): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof PaperclipError)) throw error;
    scan.problems.push({ where, why: error.message });
  };
}

async function scanCompany(
  context: ScanContext,
  { id, name }: { id: string; name: string },
  scan: Scan,
): Promise<void> {
  const { paperclip, policy, now, snoozes = new Map() } = context;
  const company = await readCompanyFacts(paperclip, id);
  const board = await scanBoard(paperclip, id);
  for (const row of board.unreadable()) scan.problems.push({ where: row.name, why: row.problem });
  await context.onBoard?.({ ...company, name }, board).catch(asProblem(scan, name));
  const given = { board, company, policy, now: now() };
  const candidates = candidatesOn(given, context.all || isSmall(board));
  const chosen = candidates.slice(0, context.all ? undefined : MOST_READS);
  const left = candidates.slice(chosen.length);
  if (left.length > 0) {
    const why = `only the ${MOST_READS} likeliest stalls were read. Of the other ${left.length}, ${left.filter(({ isSuspect }) => isSuspect).length} look stalled in the list. "kiki scan --all" reads every one.`;
    scan.problems.push({ where: name, why });
  }

  const assessments = new Map<string, Assessment>();
  let read = 0;
  await pLimit(AT_ONCE).map(chosen, async ({ issue }) => {
    const at = { now: now(), hungAfter: policy.hungAfter };
    const facts = await readIssueFacts(paperclip, company, issue.id, at).catch(
      asProblem(scan, issue.identifier),
    );
    if (facts)
      assessments.set(issue.id, assess(facts, { orders: [], notes: [], isRequested: true }, policy, at.now));
    context.onProgress?.(++read, chosen.length);
  });

  const readings = new Map([...assessments].map(([issueId, { reading }]) => [issueId, reading]));
  const nothing = { inStallNotices: new Set<string>(), requested: new Map() };
  const known = { ...nothing, snoozes, board, readings, names: new Map(Object.entries(namesIn(company))) };
  const unread = new Map<string, Unread>();
  for (const issue of board.issues()) if (!readings.has(issue.id)) unread.set(issue.id, "not_due");
  const account = accountOf(known, unread, policy.silentAfter, now());
  scan.watched += board.issues().filter((issue) => issue.assigneeAgentId && !isChat(issue)).length;
  for (const standing of STANDINGS) scan.counts[standing] += account.counts[standing];
  for (const entry of [...rootsOf(account, "stalled"), ...rootsOf(account, "waiting")]) {
    const { move, tellAt, reading } = entry;
    const shared = { ...scanEntry(entry, paperclip, now()), company: name };
    const count = assessments.get(entry.issue.id)?.count;
    const ladder = { nudges: count?.nudges.length ?? 0, escalated: count?.escalatedAt !== undefined };
    const next =
      tellAt || !reading || reading.next === "leave it to the leads" ? "tell the leads" : reading.next;
    if (move.whose === "person") scan.waiting.push({ ...shared, on: move.on });
    if (move.whose === "nobody") scan.stalls.push({ ...shared, cause: move.stall.cause, ...ladder, next });
  }
}

/** The issues whose details are worth reading: those that look stalled first, and of those the latest to change. */
function candidatesOn(given: RowContext, takesAll: boolean): { issue: BoardIssue; isSuspect: boolean }[] {
  return given.board
    .issues()
    .filter((issue) => !isChat(issue))
    .map((issue) => ({ issue, ...watchOfRow(issue, given) }))
    .map((row) => ({ ...row, isSuspect: row.dueAt !== null && row.dueAt <= given.now }))
    .filter(
      ({ issue, isSuspect, recheckAt }) => takesAll || isSuspect || recheckAt || issue.status !== "todo",
    )
    .sort(
      (a, b) =>
        Number(b.isSuspect) - Number(a.isSuspect) ||
        a.rank - b.rank ||
        a.priority - b.priority ||
        elapsed(a.issue.updatedAt, b.issue.updatedAt),
    );
}

function scanEntry(entry: AccountEntry, paperclip: Paperclip, now: Date): Omit<ScanEntry, "company"> {
  const { issue, move, behind } = entry;
  const since = sinceOf(entry);
  const said = move.whose === "nobody" ? move.stall.said.at(0) : undefined;
  const agent =
    entry.agentName ?? (issue.assigneeAgentId && move.whose === "nobody" ? move.stall.agent : "nobody");
  return {
    ...{ issue: issue.identifier, title: oneLine(issue.title, 120), agent },
    ...{ status: issue.status, priority: issue.priority, since, behind },
    seconds: Math.max(0, Math.floor(elapsed(since, now) / SECOND)),
    evidence: sentences(oneLine(wordsOf(move), 1000), said && `Its last words: “${oneLine(said, 300)}”`),
    url: issueUrl(paperclip, issue.identifier),
  };
}

/** A scan for the terminal. */
export function scanText(
  { counts, stalls, waiting, problems }: Scan,
  companies: number,
  policy: ReaperPolicy,
): string {
  const heading = ({ issue, title, agent, company }: ScanEntry): string =>
    oneLine(`${issue} ${title} (${agent}${companies > 1 ? `, ${company}` : ""})`, 300);
  const age = ({ seconds }: ScanEntry): string => formatSpan(seconds * SECOND);
  const paragraphs = stalls.map((stall) => {
    const next = sentences(
      stall.behind > 0 && `${plural(stall.behind, "issue waits", "issues wait")} for it.`,
      stall.nudges > 0 && `Nudged ${times(stall.nudges)} without progress.`,
      stall.escalated && "Escalated.",
      `Kiki would ${stall.next}.`,
    );
    const state = `${capitalised(causeLabel(stall.cause))} (${age(stall)}). ${stall.evidence}`;
    return [heading(stall), state, next, stall.url].join("\n  ");
  });
  const waits = waiting.map((wait) => `${heading(wait)}, for ${age(wait)}. ${wait.evidence}`);
  if (waits.length > 0) paragraphs.push(["Waiting for a person", ...waits].join("\n  "));
  const caveats = problems.map(({ where, why }) => oneLine(`${where}: ${why}`, 400));
  if (caveats.length > 0) paragraphs.push(["Could not be read", ...caveats].join("\n  "));
  paragraphs.push(
    `${plural(companies, "company", "companies")}. ${summaryOf({ counts, caveats })} ` +
      `Silent means ${formatSpan(policy.silentAfter)} without a sign of life, and hung ${formatSpan(policy.hungAfter)} without output. Nothing was changed.`,
  );
  return paragraphs.join("\n\n");
}
