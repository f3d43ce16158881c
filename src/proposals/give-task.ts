import { failed, mayHaveArrived, nextTry, type PendingWrite, sending } from "../base/pending-write.ts";
import type { CompanyContext } from "../context.ts";
import { HeldBack } from "../paperclip/dry-run.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { createTask, type Task } from "../paperclip/issue-writes.ts";
import type { Issue } from "../paperclip/issues.ts";

/** With the pauses between them, about eight minutes. */
const MOST_TRIES = 12;

export type Given =
  { kind: "given"; issue: Issue } | { kind: "pending" } | { kind: "refused"; reason: string };

interface SavedTask {
  write: PendingWrite;
  saveWrite(write: PendingWrite): Promise<unknown>;
  /** The issue that an earlier try made. */
  find(): Promise<Issue | undefined>;
  /** What to send now, or why it is no longer wanted. */
  describe(): Promise<Task | string>;
}

/** Creates the issue that gives an agent a review or a question. That starts a paid run, so it happens once. */
export async function giveTask(
  ctx: CompanyContext,
  { write, saveWrite, find, describe }: SavedTask,
): Promise<Given> {
  const lookedAt = ctx.now();
  const earlier = mayHaveArrived(write) ? await find() : undefined;
  if (earlier) return { kind: "given", issue: earlier };
  if (nextTry(write, lookedAt).kind === "wait") return { kind: "pending" };
  const task =
    write.failures < MOST_TRIES
      ? await describe()
      : `Paperclip failed ${MOST_TRIES} times to create the issue.`;
  if (typeof task === "string") return { kind: "refused", reason: task };
  await saveWrite(sending(write, ctx.paperclip.timeout, ctx.now()));
  try {
    return { kind: "given", issue: await createTask(ctx.paperclip, ctx.company.id, task) };
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, title: task.title }, "An agent could not be given its task");
    if (err.outcome === "refused") return { kind: "refused", reason: err.reason };
    await saveWrite(err instanceof HeldBack ? write : failed(write, err.outcome, ctx.now()));
    return { kind: "pending" };
  }
}
