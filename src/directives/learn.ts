import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import { duration } from "../config/fields.ts";
import { DEFAULT_FADE_AFTER } from "../config/signal-settings.ts";
import type { CompanyContext } from "../context.ts";
import type { Findings } from "../signals/findings.ts";
import { collectLive } from "../signals/live/collect.ts";
import { mergePatch } from "./profile/merge.ts";
import type { Source } from "./profile/profile.ts";
import { changeProfile } from "./profile/versions.ts";
import { type Offer, offerRules } from "./rules/offer.ts";

const LAST_RUN = "learning";
const lastRunSchema = z.object({ at: z.coerce.date(), finished: z.boolean() });
const RETRY_AFTER = 5 * MINUTE;

export interface Learned extends Offer {
  findings: Findings;
  version: number;
  changes: string[];
  /** How many entries learning no longer confirms. */
  fading: number;
}

/** One reading of a company's channels at a time: they share Slack's rate limit and the stored threads. */
export function learningLock({ company }: CompanyContext): string {
  return `learning:${company.id}`;
}

export async function learnFrom(ctx: CompanyContext, findings: Findings, source: Source): Promise<Learned> {
  const patch = { source, at: ctx.now(), kept: findings.kept, patterns: findings.patterns };
  const fadeAfter = ctx.company.signals ? ctx.company.signals.fadeAfter : duration.parse(DEFAULT_FADE_AFTER);
  const { version, changes, profile } = await changeProfile(ctx, "kiki", (profile) =>
    mergePatch(profile, patch, fadeAfter),
  );
  const fading = profile.entries.filter(({ doubtedSince }) => doubtedSince).length;
  return { findings, version, changes, fading, ...(await offerRules(ctx, findings.rules)) };
}

async function learnLive(ctx: CompanyContext, signal?: AbortSignal): Promise<Learned> {
  const at = ctx.now();
  await writeState(ctx, LAST_RUN, { at, finished: false });
  const learned = await learnFrom(ctx, await collectLive(ctx, signal), "slack");
  await writeState(ctx, LAST_RUN, { at, finished: true });
  const { findings, version, changes, offered } = learned;
  ctx.log.info({ messages: findings.kept, version, changes: changes.length, offered }, "Learned from Slack");
  for (const problem of findings.problems) ctx.log.warn(problem, "A channel could not be learned from");
  return learned;
}

export function learnNow(ctx: CompanyContext): Promise<Learned> {
  return ctx.locks.exclusive(learningLock(ctx), () => learnLive(ctx));
}

/** A restart neither repeats a run nor skips one, and a run that failed or was cut off is soon taken up again. */
export async function learnIfDue(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  const { signals } = ctx.company;
  if (!signals) return;
  await ctx.locks.ifFree(learningLock(ctx), async () => {
    const last = await readState(ctx, LAST_RUN, lastRunSchema);
    const pause = last?.finished ? signals.every : Math.min(signals.every, RETRY_AFTER);
    if (!last || elapsed(last.at, ctx.now()) >= pause) await learnLive(ctx, signal);
  });
}
