import { DAY, elapsed } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { getCompany, listCompanies } from "../paperclip/companies.ts";
import { hasStatus, unlessUnavailable } from "../paperclip/error.ts";
import { type KeyAccess, keyExpiry, readAccess, rightsIn } from "../paperclip/keys.ts";
import { dateTime, inline } from "../slack/text.ts";
import type { CheckResult } from "./trouble.ts";

export const EXPIRY_NOTICE = 7 * DAY;

const RENEW = "Run `kiki init` in Kiki's folder for a key that does not expire, and restart Kiki.";
const BLIND = "Until then, Kiki sees no stalls, questions or proposals, and decisions wait.";

/** Whether Paperclip takes Kiki's key, will for a week more, and still has the company. */
export async function checkPaperclipAccess(ctx: CompanyContext): Promise<CheckResult[]> {
  const company = inline(ctx.company.name);
  const accepted = `Paperclip accepts the key that Kiki now uses for ${company}.`;
  const refused: CheckResult = { key: "trouble:paperclip-key", over: accepted };
  const expiring: CheckResult = { key: "trouble:key-expiring", over: accepted };
  const gone: CheckResult = { key: "trouble:paperclip-company", over: `Kiki can see ${company} again.` };

  const access = await readAccess(ctx.paperclip);
  if (!access) {
    refused.trouble = {
      priority: "critical",
      headline: `Paperclip refuses Kiki's key, so ${company} is not being watched`,
      paragraphs: [`The key is missing, expired or revoked. ${RENEW} ${BLIND}`],
    };
    return [refused, { ...expiring, over: "Paperclip no longer accepts that key." }];
  }
  if (!(await seesCompany(ctx, access))) {
    const { id, name } = ctx.company;
    const others = await unlessUnavailable(listCompanies(ctx.paperclip));
    const hasNamesake = others?.some((one) => one.name === name && one.id !== id);
    gone.trouble = {
      priority: "critical",
      headline: `Kiki can no longer find ${company} in Paperclip`,
      paragraphs: hasNamesake
        ? [
            `Paperclip has another company of that name, as after a reinstall. Restart Kiki to watch that one, or restore Paperclip's backup to get the old one back. ${BLIND}`,
          ]
        : [
            "The company was deleted, or the person whose key Kiki uses is no longer a member of it.",
            `If it was deleted, take it out of kiki.yaml and restart Kiki. Otherwise, add that person again, or run \`kiki init\` for another key. ${BLIND}`,
          ],
    };
    return [gone, refused];
  }
  const expiry = await keyExpiry(ctx.paperclip, access);
  if (expiry instanceof Date && elapsed(ctx.now(), expiry) <= EXPIRY_NOTICE) {
    expiring.trouble = {
      priority: "medium",
      headline: "Kiki's Paperclip key expires soon",
      paragraphs: [`From ${dateTime(expiry)}, Kiki can do nothing for ${company}. ${RENEW}`],
    };
  }
  return [refused, gone, expiring];
}

async function seesCompany({ paperclip, company }: CompanyContext, access: KeyAccess): Promise<boolean> {
  if (rightsIn(access, company.id) === "none") return false;
  try {
    await getCompany(paperclip, company.id);
    return true;
  } catch (error) {
    if (hasStatus(error, 403, 404)) return false;
    throw error;
  }
}
