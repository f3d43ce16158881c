import { randomUUID } from "node:crypto";
import { stringify } from "yaml";
import type { Store } from "../../db/database.ts";
import { type Directory, readDirectory } from "../../src/app/directory.ts";
import { resolveCompany } from "../../src/app/resolve-company.ts";
import { createLog } from "../../src/base/log.ts";
import { parseSettings } from "../../src/config/load-settings.ts";
import type { CompanyContext } from "../../src/context.ts";
import { deliverNotices } from "../../src/notices/deliver.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { SlackApi } from "../../src/slack/api.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { createCourier } from "../../src/slack/courier.ts";
import { carryOutDueOrders } from "../../src/steering/loop.ts";
import type { Slack } from "../sandbox/slack/index.ts";

interface ContextOptions {
  store: Store;
  slack: Slack;
  /** One company's entry of kiki.yaml. */
  settings: Record<string, unknown>;
  /** A real Paperclip in which the company is looked up. Without it, the address is for nock. */
  paperclipUrl?: string;
  /** For a company that no real Paperclip holds. Default: a new id, "Acme", "ACM". */
  directory?: Partial<Directory>;
  /** Of calls to Paperclip and Slack. */
  timeout?: number;
}

export const NOCK_PAPERCLIP = "http://paperclip.test";

/** A company's context in this process, for calling use cases directly on a clock that the test moves. */
export async function testContext({
  store,
  slack: standIn,
  settings,
  paperclipUrl,
  directory,
  timeout,
}: ContextOptions) {
  const logs: Record<string, unknown>[] = [];
  const log = createLog({
    level: "debug",
    secrets: [],
    destination: { write: (line) => logs.push(JSON.parse(line)) },
  });
  const paperclip = new Paperclip({ url: paperclipUrl ?? NOCK_PAPERCLIP, log, timeout });
  const { SLACK_BOT_TOKEN: token, SLACK_API_URL: apiUrl } = standIn.env;
  const slack = await connectSlack(new SlackApi({ token, apiUrl, log, timeout }));

  const [parsed] = parseSettings(
    "kiki.yaml",
    stringify({ companies: [{ company: "Acme", ...settings }] }),
  ).companies;
  const entry = {
    file: "kiki.yaml",
    index: 0,
    isOnlyCompany: true,
    settings: parsed as NonNullable<typeof parsed>,
  };
  const names = paperclipUrl
    ? await readDirectory(paperclip, entry)
    : { id: randomUUID(), name: "Acme", issuePrefix: "ACM", agents: [], projects: [], ...directory };

  let ahead = 0;
  const ctx: CompanyContext = {
    ...(await resolveCompany(entry, names, slack)),
    db: store.db,
    locks: store.locks,
    paperclip,
    slack,
    log,
    now: () => new Date(Date.now() + ahead),
    wakeCourier: () => {},
    memory: {},
  };
  return {
    ctx,
    logs,
    /** Moves Kiki's clock ahead of the real one. */
    advance(milliseconds: number): void {
      ahead += milliseconds;
    },
    /** Nothing reaches Slack, and no order that has to wait goes on, until this is called. */
    async deliver(): Promise<void> {
      await carryOutDueOrders(ctx);
      // The second round sees what Slack now shows, from when reminders and deputies count.
      for (let round = 0; round < 2; round++) {
        await deliverNotices(ctx);
        const courier = createCourier(ctx);
        courier.wake();
        await courier.idle();
        await courier.stop();
      }
    },
  };
}
