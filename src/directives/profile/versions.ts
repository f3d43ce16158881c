import { recordAudit } from "../../../db/audit.ts";
import { addVersion, latestVersions, refreshVersion } from "../../../db/directives/profiles.ts";
import { saveRule } from "../../../db/directives/rules.ts";
import { messagesUnder } from "../../../db/messages.ts";
import type { Payload } from "../../../db/schema/messages.ts";
import type { Company } from "../../config/company.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { postOnce } from "../../slack/outbox.ts";
import { readPayloadInSlack } from "../../slack/own-messages.ts";
import { CARD_KEY, ruleIn } from "../rules/card.ts";
import { listRules, type Rule } from "../rules/rule.ts";
import { DIFF_KEY, diffMessage, profileIn } from "./diff-message.ts";
import { EMPTY_PROFILE, type Profile, type Revision, savedProfileSchema } from "./profile.ts";

interface CurrentProfile {
  /** 0 until something is learned or set. */
  version: number;
  profile: Profile;
}

/** For those who only read: it takes nothing back from Slack. */
export async function storedProfile(ctx: CompanyContext): Promise<CurrentProfile> {
  const [row] = await latestVersions(ctx, 1);
  return {
    version: row?.version ?? 0,
    profile: row ? savedProfileSchema.parse(row.profile) : EMPTY_PROFILE,
  };
}

export async function currentProfile(ctx: CompanyContext): Promise<CurrentProfile> {
  await recoverOnce(ctx);
  return storedProfile(ctx);
}

/**
 * The one way in which a profile and its rules change. `revise` runs in the transaction, so it makes no
 * HTTP call. A revision with `changes` becomes a new version, of which the channel is told.
 */
export async function changeProfile(
  ctx: CompanyContext,
  actor: string,
  revise: (profile: Profile, tx: CompanyContext) => Revision | Promise<Revision>,
): Promise<Revision & { version: number }> {
  await recoverOnce(ctx);
  return ctx.locks.exclusive(profileLock(ctx), () =>
    inTransaction(ctx, async (tx) => {
      const before = await storedProfile(tx);
      const { profile, changes } = await revise(before.profile, tx);
      if (changes.length === 0) {
        await refreshVersion(tx, before.version, profile);
        return { profile, changes, version: before.version };
      }
      const next = { version: before.version + 1, at: ctx.now(), actor, changes, profile };
      await addVersion(tx, next);
      await postOnce(tx, `${DIFF_KEY}${next.version}`, diffMessage(next));
      await recordAudit(tx, { actor, action: "profile.changed", detail: changes.join(" ") });
      return next;
    }),
  );
}

const recovered = new WeakSet<Company>();

export function profileLock({ company }: CompanyContext): string {
  return `profile:${company.id}`;
}

/**
 * After a restore or on an empty database, takes back the profile and the rules from Kiki's own messages.
 * Those are found at start, so once per process is enough.
 */
export async function recoverOnce(ctx: CompanyContext): Promise<void> {
  if (recovered.has(ctx.company)) return;
  await ctx.locks.exclusive(profileLock(ctx), () => recover(ctx));
  recovered.add(ctx.company);
}

/** The messages that tell of later versions, oldest first. */
export async function diffsAfter(
  ctx: CompanyContext,
  known: number,
): Promise<{ version: number; payload?: Payload }[]> {
  return (await messagesUnder(ctx, DIFF_KEY))
    .map(({ content: { payload } }) => ({ version: Number(payload?.version), payload }))
    .filter(({ version }) => version > known)
    .sort((a, b) => a.version - b.version);
}

async function recover(ctx: CompanyContext): Promise<void> {
  const stored = await storedProfile(ctx);
  const unknownDiffs = await diffsAfter(ctx, stored.version);
  const newest = unknownDiffs.at(-1);
  const rules = await rulesNewerInSlack(ctx, newest !== undefined);
  if (rules.length === 0 && !newest) return;

  await inTransaction(ctx, async (tx) => {
    for (const rule of rules) await saveRule(tx, rule);
    if (!newest) return;
    const copies = unknownDiffs.flatMap(
      ({ payload }) => savedProfileSchema.safeParse(profileIn(payload)).data ?? [],
    );
    const profile = { ...(copies.at(-1) ?? stored.profile), withdrawn: newest.payload?.withdrawn === true };
    const changes = ["Taken back from Kiki's messages, because the database was behind."];
    await addVersion(tx, { version: newest.version, at: ctx.now(), actor: "kiki", changes, profile });
  });
}

async function rulesNewerInSlack(ctx: CompanyContext, isBehind: boolean): Promise<Rule[]> {
  const known = new Map((await listRules(ctx)).map((rule) => [rule.key, rule]));
  const newer = new Map<string, Rule>();
  for (const card of await messagesUnder(ctx, CARD_KEY)) {
    const saved = ruleIn(card.content.payload);
    if (!saved) continue;
    // A card that an old backup knows may have been decided since.
    const status = known.get(saved.key)?.status;
    const mayBeStale = status === "offered" || (isBehind && status !== undefined);
    const shown = (mayBeStale && ruleIn(await readPayloadInSlack(ctx, card))) || saved;
    const best = newer.get(shown.key) ?? known.get(shown.key);
    if (!best || (shown.decided?.at ?? "") > (best.decided?.at ?? "")) newer.set(shown.key, shown);
  }
  return [...newer.values()];
}
