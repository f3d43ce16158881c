import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { parse } from "dotenv";
import { afterAll, expect, inject, it, onTestFinished } from "vitest";
import { parseSettings } from "../../src/config/load-settings.ts";
import { eventuallyPasses } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { kikiCommand, runKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startSlack } from "../sandbox/slack/index.ts";

const paperclip = inject("paperclip");
const [company, slack] = await Promise.all([createCompany(paperclip), startSlack()]);
afterAll(() => Promise.all([company.dispose(), slack.stop()]));
const lead = slack.addUser();
const channel = slack.addChannel({ members: [lead] });
for (const name of ["QA", "Product Owner", "Builder"]) await company.createAgent({ name });
for (const name of ["Website", "Billing", "Docs"]) await company.createProject({ name, files: { a: "" } });
const projects = (await company.request<{ name: string }[]>("GET", `/companies/${company.id}/projects`)).map(
  ({ name }) => name,
);
slack.addChannel({ name: "billing", private: true });

const INIT = ["init", "--company", company.name, "--channel", channel.name, "--leads", lead.id];
const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };

function written(cwd: string) {
  const [settings] = parseSettings("", readFileSync(join(cwd, "kiki.yaml"), "utf8")).companies;
  return {
    reviews: settings?.maintenance.map(({ agent, project }) => `${agent}: ${project}`).sort(),
    publicUrl: parse(readFileSync(join(cwd, ".env"))).PAPERCLIP_PUBLIC_URL,
  };
}

it("takes several projects and a public address from a script, and drops no flag in silence", async () => {
  const cwd = kikiFolder();
  const init = (...flags: string[]) => runKiki([...INIT, ...flags], { cwd, env });
  expect((await init("--po", "PO")).stderr).toContain('Did you mean "Product Owner"?');
  expect((await init("--po", "QA", "--po", "Builder")).stderr).toContain("takes one value");

  const projects = ["--project", "website", "--project", "Billing,Website"];
  expect(await init("--po", "QA", ...projects, "--public-url", "https://pc.example.com/")).toMatchObject({
    code: 0,
  });
  expect(written(cwd)).toEqual({
    reviews: ["QA: Billing", "QA: Website"],
    publicUrl: "https://pc.example.com",
  });
});

const AS_TERMINAL = `--import=data:text/javascript,${encodeURIComponent(
  "process.stdin.isTTY = process.stdout.isTTY = true; process.stdin.setRawMode = () => {}; process.stdout.columns = 200",
)}`;

it("asks for the address of links, offers the likely PO first, and takes several projects", async () => {
  const run = kikiCommand(INIT, { env: { ...env, NODE_OPTIONS: AS_TERMINAL } });
  const child = spawn(run.command, run.args, run);
  onTestFinished(() => void child.kill());
  const closed = once(child, "close");
  let output = "";
  child.stdout.on("data", (text) => (output += text));
  async function answer(question: string, keys: string) {
    await eventuallyPasses(() => expect(stripVTControlCharacters(output)).toContain(question));
    child.stdin.write(keys);
  }
  const [ENTER, TAB, DOWN] = ["\r", "\t", "\x1b[B"];

  await answer("your phone opens Paperclip", `https://pc.example.com${ENTER}`);
  await answer("The PO:", ENTER);
  await answer("The projects that it reviews", TAB + DOWN + TAB + ENTER);
  await answer("Give any project its own", "y");
  for (const name of projects) {
    const isOwned = name === "Billing";
    await answer(`The channel for ${name}`, (isOwned ? DOWN : "") + ENTER);
    await answer(`The owners of ${name}`, (isOwned ? DOWN : "") + TAB + ENTER);
  }
  await answer("Start the bot", "");
  child.stdin.end();
  expect(await closed).toEqual([0, null]);
  const [settings] = parseSettings("", readFileSync(join(run.cwd, "kiki.yaml"), "utf8")).companies;
  expect(settings?.projects).toEqual([{ project: "Billing", channel: "#billing", owners: [lead.id] }]);
  expect((await runKiki(["doctor"], { cwd: run.cwd, env })).stdout).toMatch(
    /channel of Billing: Kiki is in #billing.*Billing: its channel is private.*owns it, but is not in its channel/s,
  );
  expect(written(run.cwd)).toEqual({
    reviews: [expect.stringMatching(/^Product Owner: /), expect.stringMatching(/^Product Owner: /)],
    publicUrl: "https://pc.example.com",
  });
});
