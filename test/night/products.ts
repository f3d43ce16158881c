import { App, LogLevel } from "@slack/bolt";
import { actions, section } from "../../src/slack/blocks.ts";
import { buildKiki } from "../faults/build.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { type Shorten, SILENCE, shortenedSettings, shortenHours } from "./clock.ts";
import type { Team } from "./team.ts";
import { OPEN } from "./world.ts";

// What can be left with the company for a night: Kiki, nothing, or one of three products that must fail.

export interface Site {
  paperclipUrl: string;
  company: Company;
  team: Team;
  shorten: Shorten;
}

type Product = (site: Site) => Promise<{
  stop(): Promise<unknown>;
  /** Otherwise the same work is filed in Paperclip, at the same moment. */
  takesWork?: boolean;
  log?(): string;
}>;

const kiki: Product = async ({ paperclipUrl, company, team, shorten }) => {
  const { slack, lead, channels, scenario } = team;
  const entry = await buildKiki();
  await shortenHours(entry, shorten);
  const settings = {
    ...{ company: company.id, channel: slack.addChannel({ members: [lead] }).id, leads: [lead.id] },
    projects: scenario.projects.flatMap(({ name, owner }, index) =>
      owner ? { project: name, channel: channels[index]?.id, owners: [team.named(owner).id] } : [],
    ),
    ...{ signals: false, digest: false, ...(await shortenedSettings(shorten)) },
  };
  const env = { ...slack.env, PAPERCLIP_URL: paperclipUrl };
  const bot = await startKiki({ entry, env, config: { companies: [settings] } });
  return { stop: () => bot.stop(), takesWork: true, log: () => bot.stderr };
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
  const bot = await kiki(site);
  const stopNagging = watch(site, async (still) => {
    for (const { id } of still) await site.company.comment(id, "Please go on.");
  });
  return { ...bot, stop: () => stopNagging().then(bot.stop) };
};

export const PRODUCTS: Record<"kiki" | "nothing" | "lister" | "misnamer" | "nagger", Product> = {
  kiki,
  nothing: async () => ({ stop: async () => {} }),
  lister,
  misnamer,
  nagger,
};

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
  const {
    SLACK_BOT_TOKEN: token,
    SLACK_APP_TOKEN: appToken,
    SLACK_API_URL: slackApiUrl,
  } = site.team.slack.env;
  const app = new App({
    token,
    appToken,
    socketMode: true,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl },
  });
  app.action("press", async ({ ack, action, respond }) => {
    await ack();
    await onPress((action as { value: string }).value);
    await respond({ text: "Done.", replace_original: false });
  });
  await app.start();
  const stopWatching = watch(site, (still) => tell(app, still));
  return { stop: () => stopWatching().then(() => app.stop()) };
}

async function dmOf({ team }: Site, client: App["client"]): Promise<string> {
  return (await client.conversations.open({ users: team.lead.id })).channel?.id ?? "";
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
