import pLimit from "p-limit";
import type { Cause, WaitsOn } from "../../../db/schema/reaper.ts";
import { type Clock, elapsed, SECOND } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import type { PaperclipCompany } from "../../paperclip/companies.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { issueUrl } from "../../paperclip/issues.ts";
import { type ListedIssue, walkOpenIssues } from "../../paperclip/watched-issues.ts";
import { assess } from "../assess.ts";
import { type Board, isWatched, readBoard, readFacts } from "../facts.ts";
import { type Candidate, candidatesAmong } from "./candidates.ts";

interface Entry {
  issue: string;
  company: string;
  title: string;
  agent: string;
  status: string;
  since: Date;
  seconds: number;
  evidence: string;
  url: string;
}

export interface Scan {
  /** Issues that are open and assigned to an agent. */
  watched: number;
  /** Oldest first. `nudges` are those of a running Kiki that are unanswered, and `next` is what it would do. */
  stalls: (Entry & { cause: Cause; nudges: number; escalated: boolean; next: string })[];
  waiting: (Entry & { on: WaitsOn })[];
  /** Companies and issues that could not be read. */
  problems: { where: string; why: string }[];
}

interface ScanContext {
  paperclip: Paperclip;
  policy: ReaperPolicy;
  now: Clock;
  /** Reads every issue, however long that takes. */
  all?: boolean;
  onProgress?: (read: number, total: number) => void;
}

const AT_ONCE = 4;
/** For each company. At ten requests an issue, a large board would keep Paperclip busy for many minutes. */
const MOST_READS = 500;

/** The reaper's diagnosis, from Paperclip alone. Only ever GETs. */
export async function scanCompanies(context: ScanContext, companies: PaperclipCompany[]): Promise<Scan> {
  const scan: Scan = { watched: 0, stalls: [], waiting: [], problems: [] };
  const noteProblem =
    (where: string) =>
    (error: unknown): void => {
      if (!(error instanceof PaperclipError)) throw error;
      scan.problems.push({ where, why: error.message });
    };

  const reads: (() => Promise<void>)[] = [];
  async function list(company: PaperclipCompany): Promise<void> {
    const board = await readBoard(context.paperclip, company.id);
    const issues: ListedIssue[] = [];
    for await (const page of walkOpenIssues(context.paperclip, company.id))
      issues.push(...page.filter(isWatched));
    scan.watched += issues.length;
    const candidates = board.paused ? [] : candidatesAmong(issues, board, context.policy, context.now());
    const most = context.all ? candidates.length : MOST_READS;
    for (const { issue } of candidates.slice(0, most)) {
      reads.push(() =>
        examine(context, board, company.name, issue.id, scan).catch(noteProblem(issue.identifier)),
      );
    }
    if (candidates.length > most)
      scan.problems.push({ where: company.name, why: leftUnread(candidates.slice(most)) });
  }
  for (const company of companies) await list(company).catch(noteProblem(company.name));

  let read = 0;
  await pLimit(AT_ONCE).map(reads, async (examineOne) => {
    await examineOne();
    context.onProgress?.(++read, reads.length);
  });
  for (const entries of [scan.stalls, scan.waiting]) entries.sort((a, b) => b.seconds - a.seconds);
  return scan;
}

function leftUnread(unread: Candidate[]): string {
  const suspects = unread.filter(({ isSuspect }) => isSuspect).length;
  return `only the ${MOST_READS} likeliest stalls were read. Of the other ${unread.length}, ${suspects} look stalled in the list. "kiki scan --all" reads every one.`;
}

async function examine(
  { paperclip, policy, now: clock }: ScanContext,
  board: Board,
  company: string,
  issueId: string,
  scan: Scan,
): Promise<void> {
  const now = clock();
  const facts = await readFacts(paperclip, board, issueId, { now, hungAfter: policy.hungAfter });
  if (!facts) return;
  const { diagnosis, stalled, count, finding } = assess(facts, { attempts: [], marks: [] }, policy, now);
  const entry = (since: Date): Entry => ({
    issue: finding.identifier,
    company,
    title: finding.title,
    agent: finding.agentName,
    status: facts.issue.status,
    since,
    seconds: Math.max(0, Math.floor(elapsed(since, now) / SECOND)),
    evidence: finding.evidence,
    url: issueUrl(paperclip, finding.identifier),
  });
  if (diagnosis.kind === "waiting") scan.waiting.push({ ...entry(diagnosis.since), on: diagnosis.on });
  if (!stalled) return;
  const ladder = {
    nudges: count.nudges.length,
    escalated: count.escalatedAt !== undefined,
    next: finding.next,
  };
  scan.stalls.push({ ...entry(stalled.since), cause: stalled.cause, ...ladder });
}
