import { expect, type TestContext } from "vitest";
import { listAudit } from "../../db/audit.ts";
import type { Store } from "../../db/database.ts";
import { connectBolt } from "../../listeners/bolt.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Agent, AgentOptions } from "../sandbox/paperclip/agent.ts";
import { asksThenFinishes } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Step } from "../sandbox/paperclip/script.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { type Message, type Person, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";

const PATIENTLY = { timeout: 120_000, interval: 400 };

export type Office = Awaited<ReturnType<typeof openOffice>>;

/**
 * A company on a real Paperclip, and a Kiki in this process that hears Slack's clicks and polls when told to.
 * Ann and Bob are approvers, Lee is only a lead, Dee is a deputy, and Mo is none of these.
 */
export async function openOffice(
  { onTestFinished }: TestContext,
  store: Store,
  paperclip: PaperclipAddress,
  settings: Record<string, unknown> = {},
) {
  const [company, slack, proxy] = await Promise.all([
    createCompany(paperclip),
    startSlack({ triggerMs: 60_000 }),
    startProxy(paperclip.url),
  ]);
  const [ann, bob, lee, dee, mo] = ["Ann", "Bob", "Lee", "Dee", "Mo"].map((name) =>
    slack.addUser({ name }),
  ) as [Person, Person, Person, Person, Person];
  const channel = slack.addChannel({ name: "agent-ops", members: [ann, bob, lee, mo] });
  const { ctx, advance, deliver } = await testContext({
    store,
    slack,
    directory: { id: company.id, issuePrefix: company.issuePrefix },
    settings: {
      ...{ channel: "#agent-ops", leads: [lee.id], approvers: [ann.id, bob.id], timezone: "UTC" },
      ...{ deputies: [dee.id], digest: false, signals: false, notices: { missingAfter: false } },
      ...settings,
    },
  });
  ctx.paperclip = new Paperclip({ url: proxy.url, apiKey: paperclip.apiKey, log: ctx.log });
  const { SLACK_BOT_TOKEN: bot, SLACK_APP_TOKEN: app, SLACK_API_URL: apiUrl } = slack.env;
  const bolt = await connectBolt({ companies: [ctx], slack: ctx.slack, log: ctx.log }, { bot, app }, apiUrl);
  onTestFinished(async () => {
    await bolt.stop();
    await Promise.all([company.dispose(), slack.stop(), proxy.stop()]);
  });

  const read = (surface: Parameters<typeof shownText>[0]) =>
    shownText(surface, (id) => slack.workspace.users.get(id)?.name ?? id);

  async function turn() {
    await pollRequests(ctx);
    await deliver();
    expect(slack.refusals.filter(({ error }) => error !== "users_not_found")).toEqual([]);
  }

  /** Takes turns until the check holds. */
  function until<T>(check: () => T | Promise<T>, what?: string) {
    return eventually(() => turn().then(check), { ...PATIENTLY, what: what ?? String(check) });
  }

  function showing(message: Message, text: string) {
    return until(() => {
      expect(read(message)).toContain(text);

      return message;
    }, `"${text}"`);
  }

  async function dmOf(person: Person, text: string) {
    const dm = await until(() => {
      const found = person.dms().findLast((each) => read(each).includes(text));
      if (!found) throw new Error(`the DMs are ${JSON.stringify(person.dms().map(read))}`);
      return found;
    }, `a DM with "${text}"`);
    return showing(dm, text);
  }

  const atRest = () => eventually(async () => (await company.liveRuns()).length === 0, PATIENTLY);

  /** An agent that has asked in a run of its own, which has ended. */
  async function asking(steps: Step[], issueFields: object = {}, agentFields: AgentOptions = {}) {
    const script = asksThenFinishes(steps);
    const agent = await company.createAgent({
      name: "Backend",
      adapter: "claude_local",
      script,
      ...agentFields,
    });
    const issue = await company.createIssue({
      title: "Fix checkout",
      assigneeAgentId: agent.id,
      ...issueFields,
    });
    await eventually(async () => (await agent.recordedRuns()).length > 0, PATIENTLY);
    await atRest();
    expect((await agent.recordedRuns()).flatMap(({ errors }) => errors)).toEqual([]);
    return { agent, issue };
  }

  return {
    ...{ company, slack, proxy, ctx, ann, bob, lee, dee, mo, channel, advance, deliver },
    ...{ read, turn, until, showing, dmOf, asking, atRest },
    /** The prompt of the run that follows the one that asked. */
    nextPrompt: async (agent: Agent) =>
      (await until(async () => (await agent.recordedRuns())[1])).prompt ?? "",
    interactionOn: async (issue: { id: string }) =>
      (await company.request("GET", `/issues/${issue.id}/interactions`)).at(-1),
    writes: () =>
      proxy.requests.filter(({ method }) => method !== "GET").map(({ path }) => path.split("/").at(-1)),
    audit: async () =>
      (await listAudit(ctx.db, { companyId: company.id })).filter(({ action }) =>
        action.startsWith("request."),
      ),
    /** Fills in the form that a button opens. */
    async fill(
      person: Person,
      message: Message,
      button: string,
      entries: Parameters<Person["submit"]>[0] = {},
    ) {
      await person.click(message, button);
      await person.modal();

      return (await person.submit(entries)).errors;
    },
    /** Waits for what a person is told in private. */
    toldInPrivate: (person: Person, text: string) =>
      eventually(
        () =>
          deliver().then(() =>
            [...person.ephemerals(), ...person.dms()].map(read).findLast((each) => each.includes(text)),
          ),
        { what: `"${text}"` },
      ),
  };
}
