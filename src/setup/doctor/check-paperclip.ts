import { paperclipFor } from "../../app/connect.ts";
import { UserError } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { elapsed } from "../../base/time.ts";
import { type Environment, variableError } from "../../config/environment.ts";
import { EXPIRY_NOTICE } from "../../operations/watch-key.ts";
import { Paperclip } from "../../paperclip/client.ts";
import { type KeyAccess, keyExpiry, readAccess, readServerInfo } from "../../paperclip/keys.ts";
import { TESTED_RELEASES } from "../../paperclip/release.ts";
import { isInternal, reachPaperclip } from "../requirements.ts";
import type { Report } from "./report.ts";

const NEW_KEY = 'Run "kiki init" for a board key that does not expire.';

export interface SignedIn {
  paperclip: Paperclip;
  access: KeyAccess;
}

export async function checkPaperclip(
  report: Report,
  env: Environment,
  log: Log,
): Promise<SignedIn | undefined> {
  // Without the key, which if wrong would make the address look wrong too.
  const reached = await report.check(
    "Paperclip",
    () => reachPaperclip(new Paperclip({ url: env.PAPERCLIP_URL, headers: env.PAPERCLIP_HEADERS, log })),
    ({ deploymentMode }) => `answers at ${env.PAPERCLIP_URL}, in ${deploymentMode} mode`,
  );
  if (!reached) return undefined;
  const paperclip = paperclipFor(env, log);
  const access = await report.check("Paperclip key", () => checkKey(report, paperclip));
  if (!access) return undefined;
  await report.check("Paperclip version", async () =>
    checkVersion(report, (await readServerInfo(paperclip)).version),
  );
  if (isInternal(paperclip.publicUrl)) {
    report.warn(
      "Links",
      `they lead to ${paperclip.publicUrl}, which a phone cannot open. Set PAPERCLIP_PUBLIC_URL to the address at which people open Paperclip.`,
    );
  }
  report.clock("Paperclip", paperclip.clockSkew);
  return { paperclip, access };
}

async function checkKey(report: Report, paperclip: Paperclip): Promise<KeyAccess> {
  const access = await readAccess(paperclip);
  if (!access)
    throw variableError("PAPERCLIP_API_KEY", `is missing, wrong, expired or an agent's. ${NEW_KEY}`);
  await report.check("Paperclip key", async () => {
    const expiry = await keyExpiry(paperclip, access);
    if (expiry === "never") {
      return report.ok(
        "Paperclip key",
        access.keyId ? `${access.user?.name}'s, and does not expire` : "none is needed",
      );
    }
    if (expiry === "unknown") {
      return report.warn(
        "Paperclip key",
        "lapses 30 days after it was made. Upgrade Paperclip for lasting keys.",
      );
    }
    const finding = `expires at ${expiry.toISOString()}. ${NEW_KEY}`;
    if (elapsed(new Date(), expiry) <= EXPIRY_NOTICE) throw new UserError(finding);
    return report.warn("Paperclip key", finding);
  });
  return access;
}

export function checkVersion(report: Report, version = "not given"): void {
  const subject = "Paperclip version";
  const [oldest, newest] = [TESTED_RELEASES[0], TESTED_RELEASES.at(-1)];
  const compare = (other = ""): number => version.localeCompare(other, "en", { numeric: true });
  if (TESTED_RELEASES.includes(version)) {
    report.ok(subject, version);
  } else if (!/^\d{4}\./.test(version)) {
    // A build from source has a version that is no date.
    report.warn(
      subject,
      `${version}, which is no release. The newest that Kiki was tested with is ${newest}.`,
    );
  } else if (compare(oldest) < 0) {
    throw new UserError(
      `${version} is older than any that Kiki was tested with. Upgrade Paperclip to ${newest}.`,
    );
  } else if (compare(newest) > 0) {
    report.warn(
      subject,
      `${version} is newer than any that Kiki was tested with (${newest}). Look for a newer Kiki.`,
    );
  } else {
    report.warn(subject, `Kiki was not tested with ${version}. Upgrade Paperclip to ${newest}.`);
  }
}
