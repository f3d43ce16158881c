import { z } from "zod";
import { ServiceError } from "../base/errors.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { standingNotices } from "../notices/notices.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { dateTime, inline } from "../slack/text.ts";
import type { JobProblem } from "./job-problems.ts";
import { type CheckResult, isSerious, reportResult, type Trouble } from "./trouble.ts";
import { checkAgents, checkBoard } from "./watch-board.ts";
import { checkPaperclipAccess } from "./watch-key.ts";

export const JOBS_NOTICE = "trouble:jobs";

/** A start needs room for a copy of the database. */
const LEAST_FREE_BYTES = 200e6;
/** Slack closes the socket now and then, and it is soon open again. */
const SOCKET_PATIENCE = 5 * MINUTE;

/** What only the running process knows. Its times are by this machine's clock. */
export interface Vitals {
  /** Set while no replica's socket to Slack is open. */
  socket?: { closedSince: Date; isTokenRefused: boolean };
  /** On the embedded database. */
  disk?: { folder: string; freeBytes: number; backupFailure?: string; isOffVolume?: boolean };
  /** Whether the company's leads hear of the socket and the disk through another company. */
  isToldElsewhere?(): Promise<boolean>;
}

/** Keeps one notice for each thing that hinders Kiki's work for a company. */
export async function watchHealth(ctx: CompanyContext, vitals: Vitals, jobs: JobProblem[]): Promise<void> {
  const machine = [...checkSocket(vitals), checkDisk(vitals), checkVolume(vitals)];
  const services = (
    await Promise.all(
      [checkPaperclipAccess, checkAgents, checkSlackToken].map((check) => check(ctx).catch(unlessOutage)),
    )
  ).flat();
  const standing = await standingNotices(ctx, { kind: "trouble" });
  services.push(...(await checkBoard(ctx, standing)));

  const results = [...machine, ...services];
  const causes = [
    ...results.filter(({ trouble }) => trouble && isSerious(trouble)),
    ...standing.filter((notice) => isSerious(notice) && !results.some(({ key }) => key === notice.key)),
  ].map(({ key }) => key);
  const well = machine.filter(({ trouble }) => !trouble);
  const told =
    well.length < machine.length && (await vitals.isToldElsewhere?.().catch(() => false)) ? well : machine;
  for (const result of [...told, ...services, checkJobs(ctx, jobs, causes)]) {
    await reportResult(ctx, standing, result);
  }
}

/** A service that does not answer leaves its notices as they are. The jobs that need it report that. */
function unlessOutage(error: unknown): CheckResult[] {
  if (error instanceof ServiceError) return [];
  throw error;
}

/** No DM can tell of this. Its notice fails `/healthz`, and Slack's own alarm is no longer put off. */
async function checkSlackToken({ slack }: CompanyContext): Promise<CheckResult[]> {
  const result: CheckResult = { key: "trouble:slack-token", over: "Slack accepts Kiki's token again." };
  try {
    await slack.api.call("auth.test", {}, z.unknown());
  } catch (error) {
    if (!isSlackRefusal(error)) throw error;
    result.trouble = {
      priority: "critical",
      headline: `Slack refuses Kiki's bot token (${inline(error.reason)})`,
      paragraphs: ["Reinstall the Slack app, put its new token in SLACK_BOT_TOKEN, and restart Kiki."],
    };
  }
  return [result];
}

function checkSocket({ socket }: Vitals): CheckResult[] {
  const result: CheckResult = { key: "trouble:socket", over: "Kiki's buttons and `/kiki` work again." };
  if (!socket) return [result];
  if (!socket.isTokenRefused && elapsed(socket.closedSince, new Date()) < SOCKET_PATIENCE) return [];
  const cause = socket.isTokenRefused
    ? "Slack refuses Kiki's app token. Make a new one on the app's Basic Information page, put it in SLACK_APP_TOKEN, and restart Kiki."
    : "Kiki cannot connect to Slack to hear them. It keeps trying. Check the network of Kiki's machine, and that Socket Mode is on for the app.";
  result.trouble = {
    priority: "high",
    headline: "Kiki's buttons and /kiki do not work",
    paragraphs: [
      cause,
      "Kiki still watches the agents and writes to you. Until this is fixed, act in Paperclip.",
    ],
  };
  return [result];
}

function checkDisk({ disk }: Vitals): CheckResult {
  const result: CheckResult = {
    key: "trouble:disk",
    over: "Kiki has room on its disk, and its backups work.",
  };
  if (disk && disk.freeBytes < LEAST_FREE_BYTES) {
    result.trouble = {
      priority: "critical",
      headline: "Kiki's disk is almost full",
      paragraphs: [
        `Less than ${LEAST_FREE_BYTES / 1e6} MB is left for ${inline(disk.folder)}. Once that is used up, Kiki stops watching the agents. Free some space on Kiki's machine.`,
      ],
    };
  } else if (disk?.backupFailure) {
    result.trouble = {
      priority: "high",
      headline: "Kiki cannot back up its database",
      paragraphs: [
        `> ${inline(disk.backupFailure)}`,
        `Kiki goes on working, but a power cut would lose all since the last backup. Check that it may write in ${inline(disk.folder)}.`,
      ],
    };
  }
  return result;
}

function checkVolume({ disk }: Vitals): CheckResult {
  const result: CheckResult = { key: "trouble:volume", over: "Kiki's data now outlasts its container." };
  if (disk?.isOffVolume) {
    result.trouble = {
      priority: "medium",
      headline: "Kiki will lose its data at its next deployment",
      paragraphs: [
        "It works for now. But when its container is replaced, it loses words that wait for an agent, adopted rules and its audit trail.",
        `Ask whoever runs Kiki to put ${inline(disk.folder)} on a volume, or to set DATABASE_URL.`,
      ],
    };
  }
  return result;
}

/** One notice for all the jobs that fail, but for those whose cause has a notice of its own. */
function checkJobs(ctx: CompanyContext, jobs: JobProblem[], causes: string[]): CheckResult {
  const unexplained = jobs.filter(
    ({ service }) => !service || !causes.some((key) => key.startsWith(`trouble:${service}-`)),
  );
  const over =
    jobs.length > 0
      ? "Kiki has found the cause, and reports it apart."
      : "Kiki is doing all of its work again.";
  return { key: JOBS_NOTICE, over, trouble: troubleOf(ctx, unexplained) };
}

function troubleOf(ctx: CompanyContext, jobs: JobProblem[]): Trouble | undefined {
  const [first, ...others] = jobs.toSorted((a, b) => elapsed(b.since, a.since));
  if (!first) return undefined;
  const company = inline(ctx.company.name);
  return {
    priority: "high",
    since: first.since,
    headline: `Kiki cannot ${others.length > 0 ? "do all of its work" : first.task} for ${company}`,
    paragraphs: [
      ...[first, ...others].map(
        ({ task, since, reason }) =>
          `Since ${dateTime(since)}, Kiki has not been able to ${task}.\n> ${inline(reason)}`,
      ),
      "Kiki keeps trying. Meanwhile, look in Paperclip yourself. On Kiki's machine, `kiki doctor` and the log say more.",
    ],
    news: jobs.map(({ name, task }) => ({ id: name, text: `Kiki cannot ${task} either.` })),
  };
}
