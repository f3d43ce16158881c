import { afterAll, describe, inject, it, type TestContext } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { RunningKiki, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";

const paperclip = inject("paperclip");
const [acme, beta] = [await createCompany(paperclip), await createCompany(paperclip)];
afterAll(() => Promise.all([acme.dispose(), beta.dispose()]));

async function setUp({ onTestFinished }: TestContext) {
  const [slack, proxy] = await Promise.all([startSlack(), startProxy(paperclip.url)]);
  const lead = slack.addUser();
  const channel = slack.addChannel({ name: "agent-ops", members: [lead] });
  const entry = {
    company: acme.name,
    channel: "#agent-ops",
    leads: [lead.id],
    digest: false,
    signals: false,
  };
  const options = {
    config: { companies: [entry] },
    env: { ...slack.env, PAPERCLIP_URL: proxy.url },
    databaseUrl: await testDatabaseUrl(),
  };
  onTestFinished(async () => void (await Promise.all([slack.stop(), proxy.stop()])));
  return { slack, proxy, lead, channel, entry, options };
}

describe("kiki start", () => {
  it("owns its data folder, survives kill -9, stops on SIGTERM and logs no token", async (t) => {
    const { slack, lead, channel, options } = await setUp(t);
    const kiki = await startKiki({ ...options, env: { ...options.env, KIKI_LOG_LEVEL: "debug" } });
    t.onTestFinished(() => kiki.kill());
    if (!options.databaseUrl) {
      const second = await kiki.run(["start"]);
      t.expect(second).toMatchObject({ code: 1, stderr: t.expect.stringContaining("Another Kiki process") });
    }

    await kiki.kill();
    await kiki.restart();
    await (await lead.command("/kiki help", channel)).reply(/\/kiki status/);

    t.expect(await kiki.stop()).toBe(0);
    t.expect(kiki.logs.at(-1)?.msg).toBe("Kiki has stopped");
    t.expect(kiki.logs).toHaveLength(kiki.stderr.trimEnd().split("\n").length);
    t.expect(kiki.stderr).not.toContain(slack.env.SLACK_BOT_TOKEN);
    t.expect(kiki.stderr).not.toContain(slack.env.SLACK_APP_TOKEN);
    t.expect(slack.refusals).toEqual([]);
  });

  it("stops at a wrong setting with one message", async (t) => {
    const { options, entry } = await setUp(t);
    const wrong = [
      [{ config: undefined }, /^kiki\.yaml: there is no such file.*kiki init/],
      [{ env: { ...options.env, SLACK_BOT_TOKEN: "xoxb-wrong" } }, /SLACK_BOT_TOKEN: Slack refused it/],
      [{ env: { ...options.env, SLACK_APP_TOKEN: "xapp-wrong" } }, /SLACK_APP_TOKEN: Slack refused it/],
      [{ env: { ...options.env, PAPERCLIP_API_KEY: "wrong" } }, /PAPERCLIP_API_KEY: Paperclip refused/],
      [
        { config: { companies: [{ ...entry, company: "Nowhere" }] } },
        /^kiki\.yaml: companies\[0\]\.company: There is no company/,
      ],
      [
        { config: { companies: [entry, { ...entry, company: acme.id }] } },
        /companies\[1\]\.company: is listed twice/,
      ],
    ] as const;
    const cwd = kikiFolder();
    for (const [change, message] of wrong) {
      const { code, stderr } = await runKiki(["start"], { ...options, cwd, ...change });
      const said = stderr
        .trimEnd()
        .split("\n")
        .filter((line) => !line.startsWith('{"level":"info"'));
      t.expect({ code, said }).toEqual({ code: 1, said: [t.expect.stringMatching(message)] });
    }
  });

  it("waits out outages at start, and serves one company while another fails", async (t) => {
    const { slack, proxy, lead, channel, entry, options } = await setUp(t);
    const failing = proxy.rule({
      path: new RegExp(beta.id),
      fault: { status: 500 },
      times: Number.POSITIVE_INFINITY,
    });
    slack.faults.add("auth.test", "500");
    await proxy.down();
    const kiki = new RunningKiki({
      ...options,
      config: { companies: [{ ...entry, company: beta.name }, entry] },
    });
    t.onTestFinished(() => kiki.kill());
    await eventually(() => kiki.logs.some(({ msg }) => msg === "Waiting for Paperclip or Slack"), {
      timeout: 120_000,
    });

    await proxy.up();
    await kiki.untilRunning();
    t.expect(kiki.logs.find(({ msg }) => msg === "Kiki is running")?.companies).toEqual([acme.name]);
    failing.remove();
    await eventually(async () => {
      const help = await lead.command("/kiki help", channel);
      return JSON.stringify(await help.reply(/kiki help/)).includes("in COMPANY");
    });

    await kiki.stop();
    await proxy.down();
    await kiki.restart();
    t.expect(kiki.logs.find(({ msg }) => msg === "Kiki is running")?.companies).toEqual([
      beta.name,
      acme.name,
    ]);
  });
});
