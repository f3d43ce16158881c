import { z } from "zod";
import { recordAudit } from "../../db/audit.ts";
import { readState, writeState } from "../../db/company-state.ts";
import { makeStalledDue } from "../../db/reaper/due.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { postOnce } from "../slack/outbox.ts";
import { dateTime, mention } from "../slack/text.ts";
import { withReaperLock } from "./lock.ts";

const STATE = "reaper-pause";
const pauseSchema = z.object({ by: z.string(), at: z.coerce.date() });

type Pause = z.output<typeof pauseSchema>;

export async function readPause(ctx: CompanyContext): Promise<Pause | undefined> {
  return (await readState(ctx, STATE, pauseSchema.nullable())) ?? undefined;
}

export function describePause({ by, at }: Pause): string {
  return `${mention(by)} paused the reaper ${dateTime(at)}: no nudges, escalations or warnings until \`/kiki resume\`.`;
}

export async function pauseReaper(ctx: CompanyContext, userId: string, args = ""): Promise<string> {
  // Someone who types "pause Builder" does not mean the whole company.
  if (args)
    return "`/kiki pause` takes nothing after it, and pauses the whole reaper. For one issue or agent, use `/kiki snooze`.";
  return withReaperLock(ctx, async () => {
    const standing = await readPause(ctx);
    if (standing) return describePause(standing);
    const pause = { by: userId, at: ctx.now() };
    await inTransaction(ctx, async (tx) => {
      await writeState(tx, STATE, pause);
      await recordAudit(tx, { actor: userId, action: "reaper.paused", detail: "Paused the reaper." });
      await postOnce(tx, `reaper-paused:${Number(pause.at)}`, describePause(pause));
    });
    return "The reaper is paused. It keeps watching, and the agents keep working. `/kiki resume` ends the pause.";
  });
}

export function resumeReaper(ctx: CompanyContext, userId: string): Promise<string> {
  return withReaperLock(ctx, async () => {
    const pause = await readPause(ctx);
    if (!pause) return "The reaper is not paused.";
    await inTransaction(ctx, async (tx) => {
      await writeState(tx, STATE, null);
      await makeStalledDue(tx, tx.now());
      await recordAudit(tx, { actor: userId, action: "reaper.resumed", detail: "Resumed the reaper." });
      await postOnce(tx, `reaper-resumed:${Number(pause.at)}`, `${mention(userId)} resumed the reaper.`);
    });
    return "The reaper is resumed, and takes up every stall at its next sweep.";
  });
}
