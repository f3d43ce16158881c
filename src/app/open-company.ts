import type { Store } from "../../db/database.ts";
import { UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import type { Clock } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { adoptMessages } from "../slack/adopt-messages.ts";
import type { Slack } from "../slack/client.ts";
import { Courier } from "../slack/courier.ts";
import { type CompanyEntry, forSetting } from "./company-entry.ts";
import { currentOrLastDirectory } from "./directory.ts";
import { resolveCompany } from "./resolve-company.ts";

export interface Services {
  store: Store;
  paperclip: Paperclip;
  slack: Slack;
  log: Log;
  now: Clock;
}

export interface OpenCompany {
  ctx: CompanyContext;
  courier: Courier;
}

export async function openCompany(
  { store, paperclip, slack, log, now }: Services,
  entry: CompanyEntry,
): Promise<OpenCompany> {
  const { directory, outage } = await currentOrLastDirectory(paperclip, store.db, entry);
  const { company, roster } = await resolveCompany(entry, directory, slack).catch((error) => {
    // A name that an old directory lacks may well exist by now.
    throw outage && error instanceof UserError ? outage : error;
  });
  const ctx: CompanyContext = {
    company,
    roster,
    db: store.db,
    locks: store.locks,
    paperclip,
    slack,
    log: log.child({ company: company.issuePrefix }),
    now,
    wakeCourier: () => courier.wake(),
  };
  const courier = new Courier(ctx);
  await forSetting(entry, ["channel"], () => adoptMessages(ctx));
  return { ctx, courier };
}
