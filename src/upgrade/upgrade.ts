import type { CompanyContext } from "../context.ts";
import { upgradeNotices } from "./notices.ts";
import { upgradeProfile } from "./profile.ts";

/**
 * Turns what 0.1.0 left (format 1) into what the flows know, where a migration cannot: a new database also
 * takes it in from Slack. Runs at each start, after `adoptMessages` and before anything else.
 */
export async function upgradeCompany(ctx: CompanyContext): Promise<void> {
  await upgradeNotices(ctx);
  await upgradeProfile(ctx);
}
