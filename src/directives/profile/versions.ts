import { recordAudit } from "../../../db/audit.ts";
import { addVersion, latestVersions, refreshVersion } from "../../../db/directives/profiles.ts";
import { type CompanyContext, inTransaction } from "../../context.ts";
import { postOnce } from "../../slack/outbox.ts";
import { DIFF_KEY, diffMessage } from "./diff-message.ts";
import { EMPTY_PROFILE, type Profile, profileSchema, type Revision } from "./profile.ts";
import { profileLock, recoverOnce } from "./recover.ts";

interface CurrentProfile {
  /** 0 until something is learned or set. */
  version: number;
  profile: Profile;
}

async function stored(ctx: CompanyContext): Promise<CurrentProfile> {
  const [row] = await latestVersions(ctx, 1);
  return { version: row?.version ?? 0, profile: row ? profileSchema.parse(row.profile) : EMPTY_PROFILE };
}

export async function currentProfile(ctx: CompanyContext): Promise<CurrentProfile> {
  await recoverOnce(ctx);
  return stored(ctx);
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
      const before = await stored(tx);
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
