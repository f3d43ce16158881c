import type { TestContext } from "vitest";
import type { Store } from "../../db/database.ts";
import { finishDrafts } from "../../src/intake/give.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { followWork } from "../../src/work/poll.ts";
import { openOffice } from "../requests/office.ts";
import { eventually } from "../sandbox/eventually.ts";
import { askConfirmation } from "../sandbox/paperclip/asks.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import type { Message } from "../sandbox/slack/index.ts";

export const PATIENTLY = { timeout: 120_000, interval: 400 };

/** An office in which people give work and type to Kiki. */
export async function openDesk(t: TestContext, store: Store, paperclip: PaperclipAddress, settings = {}) {
  const o = await openOffice(t, store, paperclip, settings);
  const { ctx, slack, company } = o;
  // Slack is right to refuse a look into a conversation that Kiki is not in.
  t.onTestFinished(() => {
    t.expect(
      slack.refusals.filter(({ error, faulted }) => !faulted && !error?.endsWith("_not_found")),
    ).toEqual([]);
  });
  const until = <T>(check: () => T | Promise<T>) =>
    eventually(
      async () => {
        await finishDrafts(ctx);
        await followWork(ctx);
        await pollRequests(ctx);
        await o.deliver();
        return check();
      },
      { ...PATIENTLY, what: String(check).slice(0, 80) },
    );
  const among = (messages: () => Message[], words: RegExp) =>
    until(() => {
      const found = messages().findLast(
        (message) => message.user === slack.botUserId && words.test(o.read(message)),
      );
      if (!found) throw new Error(`no ${words} in ${JSON.stringify(messages().map(o.read))}`);
      return found;
    });
  const inThread = (parent: Message, words: RegExp) => among(() => slack.thread(parent), words);
  const kiki = `<@${slack.botUserId}>`;
  const hire = (script: object = { normally: "finish" }) =>
    company.createAgent({ name: "Builder", adapter: "claude_local", script });
  /** Lee gives work to an agent, whose first run leaves it waiting. */
  async function given() {
    const agent = await hire({
      firstRun: askConfirmation("Shall I go on?"),
      normally: [{ do: "comment", body: "Noted." }],
    });
    const parent = await o.lee.say(o.channel, `${kiki} Fix checkout`);
    await o.lee.click(await inThread(parent, /A draft for/), "Start");
    await inThread(parent, /gave .* to Builder/);
    await until(async () => (await agent.recordedRuns())[0]);
    await o.atRest();
    return { agent, parent, issue: (await company.issues())[0] };
  }
  const prompted = (agent: Awaited<ReturnType<typeof hire>>, words: string) =>
    until(async () => (await agent.recordedRuns()).find(({ prompt }) => prompt?.includes(words))?.prompt);
  return { ...o, until, among, inThread, kiki, hire, given, prompted };
}
