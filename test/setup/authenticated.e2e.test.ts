import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { afterAll, describe, expect, it } from "vitest";
import { DAY, later } from "../../src/base/time.ts";
import { watchHealth } from "../../src/operations/watch-health.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { hire } from "../directives/files.ts";
import { addTeam } from "../directives/team.ts";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { kikiCommand, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { requester } from "../sandbox/paperclip/request.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import type { SignedInUser } from "../sandbox/paperclip/user.ts";
import { buttonsOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore, testDatabaseUrl } from "../support/database.ts";

const [paperclip, slack] = await Promise.all([
  startPaperclip({ mode: "authenticated", scheduler: false }),
  startSlack({ triggerMs: 60_000 }),
]);
const admin = paperclip.user as SignedInUser;
const company = await createCompany(paperclip, "Acme");
afterAll(async () => {
  await company.dispose();
  await Promise.all([paperclip.stop(), slack.stop()]);
});
const { lead, member, ops, eng } = addTeam(slack);
const choices = [
  "--paperclip-url",
  `${paperclip.url}/api/`,
  "--public-url",
  "https://paperclip.example.com",
  "--channel",
  ops.name,
  "--leads",
  lead.account.email,
];

const envIn = (cwd: string) => parse(readFileSync(join(cwd, ".env")));
const keys = (): Promise<{ name: string; expiresAt: string | null }[]> =>
  admin.request("GET", "/board-api-keys");
const keyFor = (days: number) =>
  admin.request("POST", "/board-api-keys", { name: "short", expiresAt: later(new Date(), days * DAY) });

/** Runs init as a script does, with a person who answers the link that it prints. */
async function init(cwd: string, flags: string[], answer: (link: string) => Promise<void>) {
  const { command, args, env } = kikiCommand(["init", ...flags], { cwd, env: slack.env });
  const child = spawn(command, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  await answer(
    await eventually(() => /^http.*cli-auth.*(?=\n)/m.exec(output)?.[0], { what: "the sign-in link" }),
  );
  return { code: (await closed)[0], output };
}

describe("Paperclip in authenticated mode", { timeout: 600_000 }, () => {
  it("runs all three flows with the key and the settings from kiki init", async (t) => {
    const stranger = requester(paperclip.url);
    await expect(stranger("GET", `/companies/${company.id}/agents`)).rejects.toMatchObject({ status: 401 });
    await company.createProject({ name: "Website", files: { "src/cart.ts": "" } });
    const proposal = {
      do: "propose",
      title: "Round totals once",
      description: "Paths: `src/cart.ts`",
    } as const;
    await company.createAgent({
      name: "Product Owner",
      script: { firstRun: [proposal, { do: "status", status: "done", comment: "Reviewed." }] },
    });
    const builder = await hire(company, "Builder", { script: "idle-until-nudged" });
    member(0).post(eng, "We never deploy on Fridays.");

    const cwd = kikiFolder();
    const setUp = await init(
      cwd,
      [...choices, "--po", "product owner", "--project", "website"],
      admin.approveChallenge,
    );
    expect(setUp, setUp.output).toMatchObject({
      code: 0,
      output: expect.not.stringMatching(/pcp_board|xoxb-/),
    });
    expect(setUp.output).toContain("\nhttps://paperclip.example.com/cli-auth/");
    expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
    expect(await keys()).toMatchObject([{ name: "Kiki", expiresAt: null }, { name: "sandbox" }]);
    expect(await runKiki(["doctor"], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.not.stringContaining("warn"),
    });

    appendFileSync(
      join(cwd, "kiki.yaml"),
      "    reaper: { every: 1s, silentAfter: 5s }\n    proposals: { every: 1s }\n",
    );
    const kiki = await startKiki({ cwd, databaseUrl: await testDatabaseUrl() });
    t.onTestFinished(() => kiki.kill());
    const cardAbout = (words: string) =>
      eventually(
        () => ops.messages().find((card) => shownText(card).includes(words) && buttonsOf(card).length > 1),
        {
          what: `a card about ${words}`,
        },
      );

    await lead.click(await cardAbout("Fridays"), "Adopt for all agents");
    await eventually(() => builder.read().includes("never deploy on Fridays"));

    await lead.command("/kiki maintain Website", ops);
    const card = await cardAbout(proposal.title);
    expect(shownText(card)).toContain("`src/cart.ts` found");
    await lead.react(card, "white_check_mark");
    await eventually(() => JSON.stringify(card.blocks).includes(builder.id));
    await lead.choose(card, "Assign to…", builder.id);

    await eventuallyPasses(() => expect(shownText(card)).toMatch(/\*Done\b/), {
      timeout: 120_000,
    });
    const runs = await builder.recordedRuns();
    expect(runs[0]).toMatchObject({ nudged: false, instructions: expect.stringContaining("Fridays") });
    expect(runs.some(({ nudged }) => nudged)).toBe(true);
    expect((await kiki.run(["audit"])).stdout).toMatch(
      /proposal\.approved.*proposal\.assigned.*stall\.nudged/s,
    );
    expect(slack.refusals).toEqual([]);
  });

  it("has init write nothing and leave no key if the sign-in is cancelled or a choice is wrong", async () => {
    const [cwd, before] = [kikiFolder(), (await keys()).length];
    expect(await init(cwd, choices, admin.cancelChallenge)).toMatchObject({
      code: 1,
      output: expect.stringContaining("was cancelled"),
    });
    expect(await init(cwd, [...choices, "--company", "Acne"], admin.approveChallenge)).toMatchObject({
      code: 1,
      output: expect.stringContaining('Did you mean "Acme"?'),
    });
    expect(readdirSync(cwd)).toEqual([]);
    expect(await keys()).toHaveLength(before);
  });

  it("has init --print-env print a lasting key, and write nothing", async () => {
    const cwd = kikiFolder();
    const { code, output } = await init(cwd, [...choices, "--print-env"], admin.approveChallenge);
    expect([code, readdirSync(cwd)]).toEqual([0, []]);
    const env = parse(output.match(/^[A-Z_]+=.*/gm)?.join("\n") ?? "");
    expect((await runKiki(["doctor"], { cwd, env })).stdout).toMatch(/does not expire.*Kiki is ready/s);
  });

  it("has doctor fail a key that is about to expire, and init renew it only when told to", async () => {
    const cwd = kikiFolder({ companies: [{ company: "Acme", channel: ops.id, leads: lead.id }] });
    const variables = {
      ...slack.env,
      PAPERCLIP_URL: paperclip.url,
      PAPERCLIP_API_KEY: (await keyFor(3)).token,
      MINE: "1",
    };
    writeFileSync(
      join(cwd, ".env"),
      Object.entries(variables)
        .map((pair) => `${pair.join("=")}\n`)
        .join(""),
    );
    const settings = readFileSync(join(cwd, "kiki.yaml"), "utf8");
    expect(await runKiki(["doctor"], { cwd })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FAIL.*expires at.*kiki init/),
    });

    expect((await runKiki(["init", ...choices], { cwd })).stderr).toContain("--force to overwrite kiki.yaml");
    expect((await runKiki(["init"], { cwd })).stderr).toContain(
      "--force to replace PAPERCLIP_API_KEY in .env",
    );
    expect(envIn(cwd)).toEqual(variables);

    expect(await runKiki(["init", "--force"], { cwd })).toMatchObject({ code: 0 });
    expect(envIn(cwd)).toEqual({
      ...variables,
      PAPERCLIP_API_KEY: expect.not.stringContaining(variables.PAPERCLIP_API_KEY),
    });
    expect(statSync(join(cwd, ".env")).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(cwd, "kiki.yaml"), "utf8")).toBe(settings);
    expect((await keys())[0]).toMatchObject({ name: "Kiki", expiresAt: null });
  });

  it("tells the leads once that the key will expire, once that it is refused, and edits that when it is replaced", async (t) => {
    const store = await openTestStore();
    t.onTestFinished(() => store.close());
    const person = slack.addUser();
    const settings = { channel: ops.id, leads: [person.id] };
    const { ctx, advance, deliver } = await testContext({
      store,
      slack,
      settings,
      directory: { id: company.id },
    });
    async function dmsWith(apiKey: string | undefined) {
      const withKey = { ...ctx, paperclip: new Paperclip({ url: paperclip.url, apiKey, log: ctx.log }) };
      for (const _ of ["once", "again"]) await watchHealth(withKey, {}, []);
      await deliver();
      return person.dms().map((message) => shownText(message));
    }
    const key = await keyFor(30);
    expect(await dmsWith(key.token)).toEqual([]);
    advance(24 * DAY);
    const warning = expect.stringMatching(/key expires.*kiki init/s);
    expect(await dmsWith(key.token)).toEqual([warning]);
    await admin.request("DELETE", `/board-api-keys/${key.id}`);
    expect(await dmsWith(key.token)).toEqual([
      expect.stringContaining("no longer accepts that key"),
      expect.stringMatching(/refuses Kiki's key.*kiki init/s),
    ]);
    expect((await dmsWith(paperclip.apiKey))[1]).toContain("accepts the key that Kiki now uses");
  });
});
