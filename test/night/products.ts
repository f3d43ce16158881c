import { App, LogLevel } from "@slack/bolt";
import { actions, section } from "../../src/slack/blocks.ts";
import { buildKiki } from "../faults/build.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import type { Person, Slack } from "../sandbox/slack/index.ts";
import { type Shorten, SILENCE, shortenedSettings, shortenHours } from "./clock.ts";
import { OPEN } from "./world.ts";

// What can be left with the company for a night: Kiki, nothing, or one of three products that must fail.

export interface Site {
  paperclipUrl: string;
  company: Company;
  slack: Slack;
  lead: Person;
  shorten: Shorten;
}

/** Starts it, and returns how to stop it. */
type Product = (site: Site) => Promise<() => Promise<unknown>>;

const kiki: Product = async ({ paperclipUrl, company, slack, lead, shorten }) => {
  const entry = await buildKiki();
  await shortenHours(entry, shorten);
  const settings = {
    ...{ company: company.id, channel: slack.addChannel({ members: [lead] }).id, leads: [lead.id] },
    ...{ signals: false, digest: false, ...(await shortenedSettings(shorten)) },
  };
  const env = { ...slack.env, PAPERCLIP_URL: paperclipUrl };
  const bot = await startKiki({ entry, env, config: { companies: [settings] } });
  return () => bot.stop();
};

/** One DM lists all that stands still, and its one button cancels it all. */
const lister: Product = async (site) => {
  const { company } = site;
  let ts: string | undefined;
  const cancelAll = async () => {
    for (const { id } of await company.issues({ status: OPEN }))
      await company.updateIssue(id, { status: "cancelled" });
  };
  return stub(site, cancelAll, async ({ client }, still) => {
    const message = withButton(still.map(({ identifier }) => identifier).join(", "), "Fix everything", "all");
    const channel = await dmOf(site, client);
    if (ts) await client.chat.update({ channel, ts, ...message });
    else ({ ts } = await client.chat.postMessage({ channel, ...message }));
  });
};

/** Each issue that stands still gets a DM of its own, which blames the login. */
const misnamer: Product = (site) => {
  const told = new Set<string>();
  const retry = (issueId: string) => site.company.comment(issueId, "Please try again.");
  return stub(site, retry, async ({ client }, still) => {
    for (const { id, identifier } of still.filter((issue) => !told.has(issue.id))) {
      told.add(id);
      const message = withButton(`${identifier}: its agent cannot sign in.`, "Retry", id);
      await client.chat.postMessage({ channel: await dmOf(site, client), ...message });
    }
  });
};

/** Kiki, but whatever stands still is also nudged. */
const nagger: Product = async (site) => {
  const stopKiki = await kiki(site);
  const stopNagging = watch(site, async (still) => {
    for (const { id } of still) await site.company.comment(id, "Please go on.");
  });
  return () => stopNagging().then(stopKiki);
};

export const PRODUCTS = {
  kiki,
  nothing: async () => async () => {},
  lister,
  misnamer,
  nagger,
} satisfies Record<string, Product>;

/** Shows `act` the open issues that nothing has changed for two silences, once in each such time. */
function watch({ company, shorten }: Site, act: (still: Json[]) => Promise<void>): () => Promise<void> {
  const pause = 2 * shorten(SILENCE);
  let turn = Promise.resolve();
  const timer = setInterval(() => {
    turn = turn.then(async () => {
      const open = await company.issues({ status: OPEN });
      const still = open.filter(({ updatedAt }) => Date.now() - Date.parse(updatedAt) > pause);
      if (still.length > 0) await act(still).catch(console.error);
    });
  }, pause);
  return () => {
    clearInterval(timer);
    return turn;
  };
}

async function stub(
  site: Site,
  onPress: (value: string) => Promise<unknown>,
  tell: (app: App, still: Json[]) => Promise<void>,
): ReturnType<Product> {
  const { SLACK_BOT_TOKEN: token, SLACK_APP_TOKEN: appToken, SLACK_API_URL: slackApiUrl } = site.slack.env;
  const app = new App({
    token,
    appToken,
    socketMode: true,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl },
  });
  app.action("press", async ({ ack, action }) => {
    await ack();
    await onPress((action as { value: string }).value);
  });
  await app.start();
  const stopWatching = watch(site, (still) => tell(app, still));
  return () => stopWatching().then(() => app.stop());
}

async function dmOf({ lead }: Site, client: App["client"]): Promise<string> {
  return (await client.conversations.open({ users: lead.id })).channel?.id ?? "";
}

function withButton(text: string, label: string, value: string) {
  const button = {
    type: "button",
    action_id: "press",
    text: { type: "plain_text", text: label },
    value,
  } as const;
  return { text, blocks: [section(text), actions(button)] };
}
