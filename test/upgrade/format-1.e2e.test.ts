import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/pglite";
import { expect, inject, it, onTestFinished } from "vitest";
import { verifyBackup } from "../../db/backup/format.ts";
import { load } from "../../db/backup/load.ts";
import { MIGRATIONS } from "../../db/database.ts";
import { withPostgres } from "../../db/postgres.ts";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { type KikiOptions, runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { type Message, shownText, startSlack } from "../sandbox/slack/index.ts";
import { testDatabaseUrl } from "../support/database.ts";
import { putCompanyRows, readRecording } from "./recording.ts";

type Installation = KikiOptions & { cwd: string };

/** The database as format 1 had it, for the new Kiki to migrate when it starts. */
async function inPlace({ cwd, databaseUrl }: Installation, bytes: Buffer) {
  const backup = await verifyBackup("The fixture", bytes);
  const first = readMigrationFiles(MIGRATIONS).slice(0, 1);
  if (databaseUrl) return withPostgres(databaseUrl, (db) => load(db, backup, first));
  mkdirSync(join(cwd, "data"));
  const client = await PGlite.create(join(cwd, "data/database"));
  await load(drizzle({ client, casing: "snake_case" }), backup, first);
  await client.close();
}

async function byRestore(installation: Installation, bytes: Buffer) {
  writeFileSync(join(installation.cwd, "old.backup.gz"), bytes);
  expect(await runKiki(["restore", "old.backup.gz"], installation)).toMatchObject({ code: 0 });
}

it.each([
  ["in place", inPlace],
  ["by restore", byRestore],
])("upgrades format 1 %s: nothing is lost or repeated, and old messages work", async (_, install) => {
  const paperclip = inject("paperclip");
  const slack = await startSlack({ triggerMs: 60_000 });
  onTestFinished(() => slack.stop());
  const lead = slack.addUser({ name: "Lead" });
  const ops = slack.addChannel({ name: "agent-ops", members: [lead] });
  const dm = slack.workspace.dmWith(lead.account);
  const { recording, backup } = readRecording("format-1", { lead: lead.id, ops: ops.id, dm: dm.id });
  const old = recording.messages.map((message) => (message.channel === ops.id ? ops : dm).add(message));
  const asReleased = structuredClone(old);
  await putCompanyRows(paperclip.databaseUrl ?? "", recording);

  // The recorded agents' scripts are gone, so they borrow one that finishes its work.
  const lender = await createCompany(paperclip);
  const { request } = lender;
  const { adapterConfig } = await request(
    "GET",
    `/agents/${(await lender.createAgent({ script: "finish" })).id}`,
  );
  const agents = await request<Json[]>("GET", `/companies/${recording.companyId}/agents`);
  for (const { id } of agents) await request("PATCH", `/agents/${id}`, { adapterConfig });
  onTestFinished(lender.dispose);

  const issues = await request<Json[]>("GET", `/companies/${recording.companyId}/issues`);
  const issue = (title: string) => request("GET", `/issues/${issues.find((one) => one.title === title).id}`);
  const untilIssue = (title: string, status: string) =>
    eventually(async () => (await issue(title)).status === status, { what: `${title} in ${status}` });
  const comments = async () =>
    (await Promise.all(issues.map(({ id }) => request<Json[]>("GET", `/issues/${id}/comments`))))
      .flat()
      .filter(({ body }) => /^Kiki|in Slack by/.test(body)).length;
  const commentsBefore = await comments();
  /** The message with the buttons that the released Kiki gave it, as on a phone that has not refreshed. */
  const released = (words: string) => asReleased.find((message) => message.text.includes(words)) as Message;
  const live = (words: string) => old[asReleased.indexOf(released(words))] as Message;
  async function answerTo(line: string) {
    const before = lead.ephemerals().length;
    await lead.command(line, ops);
    return shownText(await eventually(() => lead.ephemerals()[before]));
  }

  const installation = {
    cwd: kikiFolder({ companies: [recording.settings] }),
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
    databaseUrl: await testDatabaseUrl(),
  };
  await install(installation, backup);
  const kiki = await startKiki(installation);
  onTestFinished(async () => void (await kiki.stop()));

  // Both DMs are drawn anew only once their issues have been read again.
  await eventually(() =>
    ["Parrot is stuck", "Resting cannot run"].every((words) => live(words).edits.length > 0),
  );
  expect(await answerTo(`/kiki status ${(await issue("Snoozed")).identifier}`)).toMatch(/snoozed/i);
  expect(await answerTo(`/kiki audit ${(await issue("Rejected before")).identifier}`)).toContain(
    "Not this year.",
  );
  const profile = await answerTo("/kiki profile");
  for (const kept of ["We never deploy on Fridays.", "Skyhook", "Tuesday"]) expect(profile).toContain(kept);
  for (const words of ["Parrot is stuck", "Resting cannot run"])
    expect(shownText(live(words))).toContain("I'm on it");
  expect(await comments()).toBe(commentsBefore);
  expect(slack.callsTo("chat.postMessage")).toEqual([]);

  await lead.react(live("Open for a reaction"), "white_check_mark");
  await untilIssue("Open for a reaction", "todo");

  await lead.click(released("Open for a button"), "Reject…");
  await lead.submit({ reason: "Too early." });
  await untilIssue("Open for a button", "cancelled");

  await lead.click(released("Approved before"), "Assign…");
  await eventually(() => JSON.stringify(lead.openModal ?? "").includes("Builder"));
  await lead.submit({ Agent: /Builder/ });
  await untilIssue("Approved before", "done");

  await lead.click(released("squash"), "Adopt for all agents");
  await eventually(async () => (await answerTo("/kiki directives Builder")).includes("squash"));

  await lead.click(released("Resting cannot run"), "Resume agent");
  await untilIssue("Behind a pause", "done");

  await lead.click(released("Parrot is stuck"), "Retry all");
  for (const title of ["Stuck first", "Stuck second"]) await untilIssue(title, "done");

  expect((await issue("Snoozed")).status).toBe("blocked");
  expect(lead.dms()).toHaveLength(2);
  expect(slack.refusals).toEqual([]);
});
