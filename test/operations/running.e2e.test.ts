import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { latestBackup } from "../../db/backup/files.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { installation } from "./installation.ts";

it("is watched, audited and backed up while it runs, and goes on from a restore", {
  timeout: 600_000,
}, async (t) => {
  const { company, slack, lead, channel, proposal, options, cards, card } = await installation(t);
  const port = await freePort();
  const kiki = await startKiki({ ...options, env: { ...options.env, KIKI_HEALTH_PORT: String(port) } });
  t.onTestFinished(() => kiki.kill());
  async function health() {
    const response = await fetch(`http://127.0.0.1:${port}/healthz`);
    return { status: response.status, ...((await response.json()) as object) };
  }

  await eventuallyPasses(async () => expect(await health()).toEqual({ status: 200, ok: true, problems: [] }));
  const outage = slack.faults.add("apps.connections.open", "500", { times: Number.POSITIVE_INFINITY });
  slack.sockets.drop();
  await eventuallyPasses(async () =>
    expect(await health()).toMatchObject({ status: 503, problems: ["the socket to Slack is closed"] }),
  );
  outage.clear();
  await eventually(async () => (await health()).status === 200 && slack.sockets.connections > 0);

  await lead.react(await card(), "white_check_mark");
  const trail = async () =>
    shownText(
      await (await lead.command(`/kiki audit ${proposal.identifier.toLowerCase()}`, channel)).reply(/./),
    );
  await eventuallyPasses(async () => expect(await trail()).toMatch(/approved.*\n.*Kiki/i), {
    interval: 1000,
  });
  const audit = await kiki.run([
    "audit",
    proposal.identifier,
    "--company",
    company.issuePrefix,
    "--since",
    "1 day",
  ]);
  expect(
    audit.stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { company: company.name, issue: proposal.identifier, actor: "kiki", action: "proposal.carded" },
    { actor: lead.id, action: "proposal.approved" },
  ]);

  const file = join(kiki.cwd, "copy.gz");
  expect(await kiki.run(["backup", "copy.gz"])).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  writeFileSync(join(kiki.cwd, "cut.gz"), readFileSync(file).subarray(0, -20));
  for (const [words, refusal] of [
    [["backup", "copy.gz"], /exists.*--force/],
    [["restore", "copy.gz"], /A Kiki process is using/],
    [["restore", "cut.gz"], /cut short/],
  ] as const) {
    expect(await kiki.run([...words])).toMatchObject({ code: 1, stderr: expect.stringMatching(refusal) });
  }

  expect(await kiki.stop()).toBe(0);
  if (!options.databaseUrl) expect(await latestBackup(join(kiki.cwd, "data"))).toBeDefined();
  expect(await kiki.run(["restore", "copy.gz"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is kept in"),
  });
  await kiki.restart();
  await company.updateIssue(proposal.id, { status: "done" });
  await eventually(async () => shownText(await card()).includes("Done"));
  expect(cards()).toHaveLength(1);
  expect(await trail()).toMatch(/approved/i);
  expect(slack.refusals).toEqual([]);
});
