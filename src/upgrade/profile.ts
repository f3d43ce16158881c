import { z } from "zod";
import { latestVersions, refreshVersion } from "../../db/directives/profiles.ts";
import { saveRule } from "../../db/directives/rules.ts";
import { andList } from "../base/text.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { profileIn } from "../directives/profile/diff-message.ts";
import { savedProfileSchema } from "../directives/profile/profile.ts";
import { diffsAfter, profileLock } from "../directives/profile/versions.ts";
import { findRule, type Rule } from "../directives/rules/rule.ts";
import { ruleKey } from "../signals/rules/ranking.ts";

// Format 1 also kept a glossary and channel topics, in the database and in the metadata of Kiki's messages.

const term = z
  .object({ term: z.string(), channel: z.string().optional() })
  .transform(
    ({ term, channel }) => `${term} is one of the team's own terms${channel ? `, used in #${channel}` : ""}.`,
  );
const topic = z
  .object({ channel: z.string(), terms: z.array(z.string()) })
  .transform(({ channel, terms }) => `In Slack, #${channel} is about ${andList(terms)}.`);

const retiredEntry = z
  .object({
    state: z.string(),
    pattern: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("glossary"), value: z.array(term) }),
      z.object({ kind: z.literal("channel_topics"), value: z.array(topic) }),
    ]),
  })
  .transform(({ state, pattern }) => (state === "pinned" ? pattern.value : []));

/** For each such entry, the sentences that a person pinned. */
function retiredIn(profile: unknown): string[][] {
  const entries = z.object({ entries: z.array(z.unknown()) }).safeParse(profile).data?.entries ?? [];
  return entries.map((entry) => retiredEntry.safeParse(entry).data).filter((texts) => texts !== undefined);
}

/** What was pinned becomes a rule, and the rest is dropped. Those rules have no card, so only that profile has them. */
export function upgradeProfile(ctx: CompanyContext): Promise<void> {
  return ctx.locks.exclusive(profileLock(ctx), () =>
    inTransaction(ctx, async (tx) => {
      const [latest] = await latestVersions(tx, 1);
      const own = retiredIn(latest?.profile);
      const copies = (await diffsAfter(tx, latest?.version ?? 0)).map(({ payload }) =>
        retiredIn(profileIn(payload)),
      );
      for (const text of [own, ...copies].findLast(({ length }) => length > 0)?.flat() ?? []) {
        const rule: Rule = { key: ruleKey(text), text, status: "adopted" };
        if (!(await findRule(tx, rule.key))) await saveRule(tx, rule);
      }
      if (latest && own.length > 0)
        await refreshVersion(tx, latest.version, savedProfileSchema.parse(latest.profile));
    }),
  );
}
