import { recordAudit } from "../../db/audit.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import { addRequest, findRequest, type RequestRow, updateRequest } from "../../db/requests.ts";
import { readBoard } from "../board/mirror.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { raiseNotice, resolveNotice } from "../notices/notices.ts";
import { quoted } from "../slack/text.ts";
import { noticeOf } from "./notice.ts";
import { type AgentRequest, answerSchema, requestSchema, type SavedAnswer, versionOf } from "./request.ts";

// A request's row and its notice change together, under the request's lock.

/** A request that has not ended, as it is stored. */
export interface Recorded {
  row: RequestRow;
  request: AgentRequest;
  answer?: SavedAnswer;
}

export function withRequest<T>(
  ctx: CompanyContext,
  key: string,
  work: (row?: RequestRow) => Promise<T>,
): Promise<T> {
  return ctx.locks.exclusive(`${ctx.company.id}:${key}`, async () => work(await findRequest(ctx, key)));
}

export function recordedIn(row: RequestRow | undefined): Recorded | undefined {
  if (!row || row.endedAt) return undefined;
  return {
    row,
    request: requestSchema.parse(row.request),
    answer: row.answer ? answerSchema.parse(row.answer) : undefined,
  };
}

/**
 * Makes a request stand as it was read at `readAt`. One whose answer is on its way is left to that.
 * A new one takes over the DMs of the notice that it `continues`.
 */
export function showRequest(
  ctx: CompanyContext,
  request: AgentRequest,
  readAt: Date,
  continues?: string,
): Promise<void> {
  return withRequest(ctx, request.key, async (row) => {
    const recorded = recordedIn(row);
    const version = versionOf(request);
    if (recorded) {
      // A second budget stop has no time of its own.
      const since = recorded.row.version === version ? recorded.request.since : request.since;
      const revised = requestSchema.parse({ ...request, since });
      const isSame = JSON.stringify(revised) === JSON.stringify(recorded.request);
      return recorded.answer || isSame ? undefined : reviseRequest(ctx, recorded, revised);
    }
    const { ask, key, since } = request;
    // Paperclip has no place for the choice to keep a stop that has no incident.
    const staysPaused = row?.verb === "keep_paused" && ask.kind === "budget" && !ask.incidentId;
    if (row?.endedAt && row.version === version && (row.endedAt >= readAt || staysPaused)) return;
    const board = await readBoard(ctx);
    await inTransaction(ctx, async (tx) => {
      await addRequest(tx, { key, kind: ask.kind, askedAt: new Date(since), ...columnsOf(request) });
      await raiseNotice(tx, noticeOf(tx, board, request), { continues });
    });
  });
}

/** Stores what the request now is, with this answer or none. */
export async function reviseRequest(
  ctx: CompanyContext,
  { row }: Recorded,
  request: AgentRequest,
  answer?: SavedAnswer,
  alongside?: (tx: CompanyContext) => Promise<void>,
): Promise<void> {
  const board = await readBoard(ctx);
  await inTransaction(ctx, async (tx) => {
    await updateRequest(tx, row.id, { ...columnsOf(request), answer: answer ?? null });
    await raiseNotice(tx, noticeOf(tx, board, request, answer));
    await alongside?.(tx);
  });
}

function columnsOf(
  request: AgentRequest,
): Pick<RequestRow, "version" | "issueId" | "identifier" | "request"> {
  const [issue] = request.ask.kind === "budget" ? [] : request.issues;
  return {
    version: versionOf(request),
    issueId: issue?.id ?? null,
    identifier: issue?.identifier ?? null,
    request,
  };
}

/** `outcome` is mrkdwn. */
export function endRequest(
  ctx: CompanyContext,
  { row, request }: Recorded,
  outcome: string,
  alongside?: (tx: CompanyContext) => Promise<void>,
): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    const now = tx.now();
    await updateRequest(tx, row.id, {
      request: null,
      answer: null,
      outcome,
      endedAt: now,
      settledAt: row.settledAt ?? now,
    });
    await resolveNotice(tx, row.key, request.subject ? `${quoted(request.subject)}\n${outcome}` : outcome);
    // An approval or a budget ends with no change to its issues, which would seem to wait on.
    await makeDue(
      tx,
      request.issues.map(({ id }) => id),
      now,
    );
    await alongside?.(tx);
  });
}

export function auditRequest(
  ctx: CompanyContext,
  { row }: Recorded,
  actor: string,
  action: string,
  detail: string,
): Promise<void> {
  return recordAudit(ctx, { actor, action: `request.${action}`, detail, issue: row.identifier ?? undefined });
}
