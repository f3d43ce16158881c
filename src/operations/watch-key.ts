import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { DAY, elapsed } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { keyExpiry, readAccess, rightsIn } from "../paperclip/keys.ts";
import { closeWithLeads, tellLeads } from "../slack/outbox.ts";
import { dateTime, inline } from "../slack/text.ts";

export const EXPIRY_NOTICE = 7 * DAY;

const STATE = "key-notice";
const REFUSED = "key-refused";
const FIX = "Run `kiki init` in Kiki's folder for a key that does not expire, and restart Kiki.";

/** Tells the leads once that Paperclip refuses the key or soon will, and edits that notice when it is over. */
export async function watchKey(ctx: CompanyContext): Promise<void> {
  const open = await readState(ctx, STATE, z.string().nullable());
  const notice = await dueNotice(ctx, open ?? undefined);
  const company = inline(ctx.company.name);
  // A key that has now expired was not put right, so the earlier warning stays as it is.
  if (open && open !== notice?.key && !notice?.key.startsWith(REFUSED)) {
    await closeWithLeads(
      ctx,
      open,
      `*Resolved:* Paperclip accepts the key that Kiki now uses for ${company}.`,
    );
  }
  if ((notice?.key ?? null) !== (open ?? null)) await writeState(ctx, STATE, notice?.key ?? null);
  if (notice) await tellLeads(ctx, notice.key, notice.text);
}

async function dueNotice(
  ctx: CompanyContext,
  open?: string,
): Promise<{ key: string; text: string } | undefined> {
  const company = inline(ctx.company.name);
  const access = await readAccess(ctx.paperclip);
  if (!access || rightsIn(access, ctx.company.id) === "none") {
    const why = access
      ? "its owner is no longer a member of the company"
      : "it is missing, expired or revoked";
    return {
      key: open?.startsWith(REFUSED) ? open : `${REFUSED}:${ctx.now().toISOString()}`,
      text: `*Paperclip refuses Kiki's key* for ${company}: ${why}. Until it is replaced, Kiki sees no stalls or proposals, and decisions wait. ${FIX}`,
    };
  }
  const expiry = await keyExpiry(ctx.paperclip, access);
  if (!(expiry instanceof Date) || elapsed(ctx.now(), expiry) > EXPIRY_NOTICE) return undefined;
  return {
    key: `key-expiring:${access.keyId}`,
    text: `*Kiki's Paperclip key expires* ${dateTime(expiry)}. From then on, Kiki can do nothing for ${company}. ${FIX}`,
  };
}
