import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { errorText } from "../base/errors.ts";
import { pauseAfter } from "../base/pending-write.ts";
import { plural } from "../base/text.ts";
import { elapsed, MINUTE, SECOND } from "../base/time.ts";
import { duration } from "../config/fields.ts";
import { DEFAULT_FADE_AFTER } from "../config/settings.ts";
import type { CompanyContext } from "../context.ts";
import type { Collected } from "../signals/collector.ts";
import { describeOtherLanguages, PATTERN_NEEDS } from "../signals/describe.ts";
import type { Findings } from "../signals/findings.ts";
import { listSignalChannels } from "../signals/live/channels.ts";
import { collectLive, type LiveOptions } from "../signals/live/collect.ts";
import type { CommandRequest } from "../slack/commands/subcommand.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { mergePatch } from "./profile/merge.ts";
import type { Source } from "./profile/profile.ts";
import { changeProfile } from "./profile/versions.ts";
import { askReader, wantsDigest } from "./reader/reading.ts";
import { type Offer, offerRules } from "./rules/offer.ts";

const LAST_RUN = "learning";
/** `failures` counts the unfinished runs in a row, from the moment that each begins. */
const lastRunSchema = z.object({
  at: z.coerce.date(),
  finished: z.boolean(),
  failures: z.number().default(1),
});
const FIRST_PAUSE = 5 * MINUTE;

export interface Learned extends Offer {
  findings: Findings;
  version: number;
  changes: string[];
  /** How many entries learning no longer confirms. */
  fading: number;
  /** What became of the digest, in plain text. */
  reading?: string;
}

/** One reading of a company's channels at a time: they share Slack's rate limit and the stored threads. */
export function learningLock({ company }: CompanyContext): string {
  return `learning:${company.id}`;
}

/** `askedBy` is a Slack user id or "kiki", if this is not a scheduled run. */
export async function learnFrom(
  ctx: CompanyContext,
  { digest, ...findings }: Collected,
  source: Source,
  askedBy?: string,
): Promise<Learned> {
  const patch = { source, at: ctx.now(), kept: findings.kept, patterns: findings.patterns };
  const fadeAfter = ctx.company.signals ? ctx.company.signals.fadeAfter : duration.parse(DEFAULT_FADE_AFTER);
  const { version, changes, profile } = await changeProfile(ctx, "kiki", (profile) =>
    mergePatch(profile, patch, fadeAfter),
  );
  const fading = profile.entries.filter(({ doubtedSince }) => doubtedSince).length;
  const offer = await offerRules(ctx, findings);
  const reading = digest && (await askReader(ctx, digest, askedBy));
  return { findings, version, changes, fading, reading, ...offer };
}

async function learnLive(
  ctx: CompanyContext,
  { askedBy, ...options }: LiveOptions & { askedBy?: string },
): Promise<Learned> {
  const at = ctx.now();
  const last = await readState(ctx, LAST_RUN, lastRunSchema);
  await writeState(ctx, LAST_RUN, {
    at,
    finished: false,
    failures: last?.finished === false ? last.failures + 1 : 1,
  });
  const collected = await collectLive(ctx, { ...options, withDigest: await wantsDigest(ctx, askedBy) });
  const learned = await learnFrom(ctx, collected, "slack", askedBy);
  await writeState(ctx, LAST_RUN, { at, finished: true, failures: 0 });
  const { findings, version, changes, offered } = learned;
  ctx.log.info({ messages: findings.kept, version, changes: changes.length, offered }, "Learned from Slack");
  for (const problem of findings.problems) ctx.log.warn(problem, "A channel could not be learned from");
  return learned;
}

/** A restart neither repeats a run nor skips one, and a run that failed or was cut off is soon taken up again. */
export async function learnIfDue(ctx: CompanyContext, options: LiveOptions = {}): Promise<void> {
  const { signals } = ctx.company;
  if (!signals) return;
  await ctx.locks.ifFree(learningLock(ctx), async () => {
    const last = await readState(ctx, LAST_RUN, lastRunSchema);
    const backoff = { first: FIRST_PAUSE, longest: signals.every };
    const pause = last?.finished === false ? pauseAfter(last.failures, backoff) : signals.every;
    if (last && elapsed(last.at, ctx.now()) < pause) return;
    const { otherLanguages } = (await learnLive(ctx, options)).findings;
    // Nobody reads a scheduled run's summary, and would wait for rules in vain.
    if (otherLanguages.length > 0 && !signals.reader)
      await postOnce(ctx, "other-languages", describeOtherLanguages(otherLanguages));
  });
}

const MOST_PROBLEMS = 5;

function profileLine({ findings, version, changes }: Learned): string {
  if (changes.length > 0)
    return `The profile is now at version ${version}, with ${plural(changes.length, "change")}.`;
  if (findings.patterns.length > 0) return `The profile is unchanged, at version ${version}.`;
  return `No pattern showed, so the profile is unchanged. ${PATTERN_NEEDS}.`;
}

/** What a run did, in lines of plain text. */
export function learnedSummary(learned: Learned): string[] {
  const { findings, fading, offered, heldBack, unseen, reading } = learned;
  const { problems, otherLanguages } = findings;
  return [
    `Learned from ${plural(findings.kept, "message")}, of ${findings.read.toLocaleString("en")} read.`,
    profileLine(learned),
    fading > 0 && `No longer confirmed, and fading unless seen again: ${plural(fading, "pattern")}.`,
    offered > 0 && `Offered to the approvers: ${plural(offered, "rule")}.`,
    heldBack > 0 && `Held back: ${plural(heldBack, "more rule")}. Decide the open cards, then learn again.`,
    unseen > 0 &&
      `Not offered: ${plural(unseen, "rule")} from a private channel in which Kiki sees no approver.`,
    reading ?? (otherLanguages.length > 0 && describeOtherLanguages(otherLanguages)),
    ...problems.slice(0, MOST_PROBLEMS).map(({ where, why }) => `Not read: ${where} ${why}`),
    problems.length > MOST_PROBLEMS && `Not read: ${problems.length - MOST_PROBLEMS} more.`,
  ].filter((line) => line !== false);
}

/** A first run can outlast the half hour in which Slack lets a command be answered. */
const PATIENCE = 20 * SECOND;

export async function learnCommand({ ctx, userId }: CommandRequest): Promise<string> {
  if (!ctx.company.signals)
    return "Learning is turned off. Remove `signals: false` from kiki.yaml to turn it on.";
  const { channels, problems } = await listSignalChannels(ctx);
  if (channels.length + problems.length === 0) {
    return "Kiki has no channel to learn from. Invite it to the team's channels; with several companies, or for a private channel, also list them under `signals.channels` in kiki.yaml.";
  }
  const key = `learned:${userId}:${ctx.now().getTime()}`;
  const answer = ctx.locks
    .exclusive(learningLock(ctx), () => learnLive(ctx, { askedBy: userId }))
    .then(
      (learned) =>
        learnedSummary(learned)
          .map((line) => inline(line, 400))
          .join("\n"),
      (err) => {
        ctx.log.warn({ err }, "Learning failed");
        return `Learning did not finish: ${inline(errorText(err))}. Kiki will take it up again by itself.`;
      },
    );
  const prompt = await Promise.race([answer, sleep(PATIENCE, undefined, { ref: false })]);
  if (prompt) return prompt;
  answer
    .then((text) => postOnce(ctx, key, text, { userId }))
    .catch((err) => ctx.log.warn({ err }, "The result of learning could not be saved for Slack"));
  return "Kiki is still reading, as fast as Slack allows. You will get the result as a DM.";
}
