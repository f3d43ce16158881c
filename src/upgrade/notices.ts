import { changeNotice, listStanding, listUnclaimedDms } from "../../db/notices.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { resolveNotice } from "../notices/notices.ts";
import { claimDm } from "../notices/recover.ts";

/** The keys of format 1's DMs that name no issue, and what each is now. The reaper knows the others by their issues. */
const KEYS: [former: RegExp, now: string][] = [
  [/^paperclip-down:.*/, "trouble:paperclip-down"],
  [/^key-refused:.*/, "trouble:paperclip-key"],
  [/^key-expiring:.*/, "trouble:key-expiring"],
  [/^instructions:(\w+):.*/, "trouble:instructions:$1"],
  [/^(review-refused:[^:]+):.*/, "$1"],
  [/^unreadable:.*/, "stall:unreadable"],
  [/^stall:all:old:.*/, "stall:backlog"],
];

export function upgradeNotices(ctx: CompanyContext): Promise<void> {
  return inTransaction(ctx, async (tx) => {
    await claimStallDms(tx);
    for (const { key, issueIds } of await listStanding(tx, {})) {
      const rename = issueIds.length === 0 && KEYS.find(([former]) => former.test(key));
      if (rename) await rekey(tx, key, key.replace(...rename));
    }
  });
}

/** Their metadata says only that they are open. Their buttons name the issues. */
async function claimStallDms(ctx: CompanyContext): Promise<void> {
  for (const dm of await listUnclaimedDms(ctx)) {
    if (dm.content.payload?.notice) continue;
    const inButtons = JSON.stringify(dm.content.blocks ?? []).matchAll(/\\"issueId\\":\\"([\w-]+)/g);
    await claimDm(ctx, dm, {
      notice: dm.groupKey ?? dm.key,
      kind: "stall",
      priority: "medium",
      audience: "leads",
      issues: [...new Set([...inButtons].map(([, id = ""]) => id))],
      told: null,
    });
  }
}

/** Format 1 could have several DMs about what is now one notice. */
async function rekey(ctx: CompanyContext, formerKey: string, key: string): Promise<void> {
  const [standing] = await listStanding(ctx, { key });
  if (standing) await resolveNotice(ctx, formerKey, "This goes on in another message.");
  else await changeNotice(ctx, formerKey, { key, formerKey });
}
