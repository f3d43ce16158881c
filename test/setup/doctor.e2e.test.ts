import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { installation } from "../operations/installation.ts";
import { runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
import { connectBolt } from "../sandbox/slack/bolt-harness.ts";
import { buttonsOf } from "../sandbox/slack/index.ts";
import { otherApp } from "../sandbox/slack/installation.ts";

it("names every failure with its fix, and exits with 1", { timeout: 600_000 }, async (t) => {
  const { slack, proxy, lead, po, entry, options } = await installation(t);
  async function doctor(change: object = {}, env: object = {}) {
    const config = { companies: [{ ...entry, ...change }] };
    const { code, stdout, stderr } = await runKiki(["doctor"], {
      ...options,
      config,
      env: { ...options.env, PAPERCLIP_PUBLIC_URL: "https://paperclip.example.com", ...env },
    });
    expect(stdout + stderr).not.toMatch(/xoxb-\w|xapp-\w|hunter2|\n +at /);
    return { code, findings: stdout.split("\n").filter((line) => /^(?:FAIL|warn)/.test(line)) };
  }
  const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
  const review = { project: "website", agent: po.name, schedule: "0 9 * * 1" };

  await po.pause();
  writeFileSync(join(options.cwd, ".env"), "", { mode: 0o640 });
  expect(await doctor({ maintenance: review }, { PAPERCLIP_PUBLIC_URL: "" })).toEqual({
    code: 0,
    findings: matching(
      /^warn.*chmod 600/,
      /^warn.*a phone cannot open/,
      /^warn.*Product Owner cannot run \(paused\)/,
    ),
  });
  chmodSync(join(options.cwd, ".env"), 0o600);

  slack.scopes.delete("im:write");
  slack.addChannel({ name: "elsewhere", kiki: false });
  const guest = slack.addUser({ kind: "guest" });
  proxy.rule({
    path: /\/health$/,
    fault: { status: 200, body: { version: "2026.59.0", deploymentMode: "local_trusted" } },
    times: 2,
  });
  const wrong = {
    channel: "#elsewhere",
    leads: [lead.id, guest.id],
    maintenance: { ...review, project: "Websit" },
  };
  const nowhere = `127.0.0.1:${await freePort()}`;
  expect(
    await doctor(wrong, {
      SLACK_APP_TOKEN: "xapp-wrong",
      DATABASE_URL: `postgres://kiki:hunter2@${nowhere}/kiki`,
    }),
  ).toEqual({
    code: 1,
    findings: matching(
      /lacks the scopes im:write\. Add them/,
      /SLACK_APP_TOKEN: Slack refused it.*connections:write/,
      /2026\.59\.0 is older.*Upgrade/,
      /companies\[0\]\.channel: .*\/invite @Kiki/,
      /companies\[0\]\.leads\[1\]: .*is a guest/,
      /maintenance\[0\]\.project: .*Did you mean "Website"/,
      /DATABASE_URL: Postgres could not be used/,
    ),
  });

  const broken = { SLACK_BOT_TOKEN: "xoxb-wrong", PAPERCLIP_URL: `http://${nowhere}` };
  expect(await doctor({ maintenance: { ...review, schedule: "0 9 31 2 *" } }, broken)).toEqual({
    code: 1,
    findings: matching(
      /schedule: .*not a schedule that ever falls due/,
      /SLACK_BOT_TOKEN: Slack refused/,
      /no Paperclip answers/,
    ),
  });
});

it("tries every kind of message in a lead's DM with --post, and leaves nothing there", async (t) => {
  const { slack, lead, options } = await installation(t);
  const { code, stdout } = await runKiki(["doctor", "--post"], options);
  expect(code, stdout).toBe(0);
  expect(stdout.match(/^ok +Test DM: .*: edited$/gm)).toHaveLength(5);
  expect(stdout).toContain("set, listed and taken back");
  expect([lead.dms(), slack.scheduled.pending, slack.refusals]).toEqual([[], [], []]);
});

it("has Slack check every form and App Home, and names one that it refuses", async (t) => {
  const { slack, options } = await installation(t);
  slack.faults.add(
    "blocks.validate",
    { error: "invalid_view" },
    { when: ({ view }) => /"Snooze"/.test(view ?? "") },
  );
  const { code, stdout } = await runKiki(["doctor"], options);
  expect([code, stdout.match(/^FAIL.*/gm)]).toEqual([1, [expect.stringContaining('Slack refuses "Snooze"')]]);
  expect(slack.refusals).toEqual([]);

  const views = slack.callsTo("blocks.validate").map(({ args }) => JSON.parse(args.view ?? ""));
  const source = readdirSync("src", { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(join("src", file), "utf8"));
  const forms = source.join().match(/(?<=new Control\(")\w+_form/g) ?? [];
  // Only an earlier release opened the last.
  expect(new Set([...views.flatMap((view) => view.callback_id ?? []), "proposal_reopen_form"])).toEqual(
    new Set([...forms, "request_form"]),
  );
  expect(buttonsOf(views.find(({ type }) => type === "home"))).toContain("Go to…");
});

it("fails for tokens of two apps, and for a second Kiki on the app but not for its own bot", async (t) => {
  const { slack, options: usual } = await installation(t);
  // On Postgres, other connections may be replicas, and get only a warning.
  const options = { ...usual, databaseUrl: undefined };
  const failures = async (env = {}) =>
    (await runKiki(["doctor"], { ...options, env: { ...options.env, ...env } })).stdout.match(/^FAIL.*/gm);
  expect(await failures({ SLACK_APP_TOKEN: otherApp.appToken })).toEqual([
    expect.stringContaining("another Slack app"),
  ]);
  const bot = await startKiki(options);
  t.onTestFinished(async () => void (await bot.stop()));
  expect(await failures()).toBeNull();
  await connectBolt(slack);
  expect(await failures()).toEqual([expect.stringContaining("another Kiki is connected")]);
});
