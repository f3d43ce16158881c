import { addVersion, latestVersions } from "../../../db/directives/profiles.ts";
import { saveRule } from "../../../db/directives/rules.ts";
import type { MessageRow } from "../../../db/messages.ts";
import { messagesUnder } from "../../../db/messages.ts";
import type { Payload } from "../../../db/schema/messages.ts";
import type { Company } from "../../config/company.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import { ownMessages } from "../../slack/own-messages.ts";
import { CARD_KEY, ruleIn } from "../rules/card.ts";
import { listRules, type Rule } from "../rules/rule.ts";
import { DIFF_KEY, profileIn } from "./diff-message.ts";
import { EMPTY_PROFILE, profileSchema } from "./profile.ts";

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

async function recover(ctx: CompanyContext): Promise<void> {
  const [latest] = await latestVersions(ctx, 1);
  const unknownDiffs = (await messagesUnder(ctx, DIFF_KEY))
    .map(({ content: { payload } }) => ({ version: Number(payload?.version), payload }))
    .filter(({ version }) => version > (latest?.version ?? 0))
    .sort((a, b) => a.version - b.version);
  const newest = unknownDiffs.at(-1);
  const rules = await rulesNewerInSlack(ctx, newest !== undefined);

  await inTransaction(ctx, async (tx) => {
    for (const rule of rules) await saveRule(tx, rule);
    if (!newest) return;
    const copy = unknownDiffs.findLast(({ payload }) => payload?.profile);
    const { entries } = profileIn(copy?.payload) ?? profileSchema.parse(latest?.profile ?? EMPTY_PROFILE);
    const profile = { entries, withdrawn: newest.payload?.withdrawn === true };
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
    const shown = (mayBeStale && ruleIn(await shownPayload(ctx, card))) || saved;
    const best = newer.get(shown.key) ?? known.get(shown.key);
    if (!best || (shown.decided?.at ?? "") > (best.decided?.at ?? "")) newer.set(shown.key, shown);
  }
  return [...newer.values()];
}

async function shownPayload(
  ctx: CompanyContext,
  { channelId, ts }: MessageRow,
): Promise<Payload | undefined> {
  if (!channelId || !ts) return undefined;
  try {
    for await (const { payload } of ownMessages(ctx, { channel: channelId, oldest: ts, latest: ts }))
      return payload;
  } catch (error) {
    // Kiki may have left that channel since.
    if (!isSlackRefusal(error)) throw error;
  }
  return undefined;
}
