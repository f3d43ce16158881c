import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { drizzle } from "drizzle-orm/pglite";
import { expect, inject, onTestFinished } from "vitest";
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
import { type Format, putCompanyRows, readRecording } from "./recording.ts";

type Installation = KikiOptions & { cwd: string };

/** The database as that release had it, for the new Kiki to migrate when it starts. */
async function inPlace({ cwd, databaseUrl }: Installation, bytes: Buffer) {
  const backup = await verifyBackup("The fixture", bytes);
  const known = readMigrationFiles(MIGRATIONS).filter(({ folderMillis }) => folderMillis <= backup.migration);
  if (databaseUrl) return withPostgres(databaseUrl, (db) => load(db, backup, known));
  mkdirSync(join(cwd, "data"));
  const client = await PGlite.create(join(cwd, "data/database"));
  await load(drizzle({ client, casing: "snake_case" }), backup, known);
  await client.close();
}

async function byRestore(installation: Installation, bytes: Buffer) {
  writeFileSync(join(installation.cwd, "old.backup.gz"), bytes);
  expect(await runKiki(["restore", "old.backup.gz"], installation)).toMatchObject({ code: 0 });
}

export const WAYS = [
  ["in place", inPlace],
  ["by restore", byRestore],
] as const;

/** Puts back what a released Kiki left in its database, in Slack and in Paperclip, and starts today's on it. */
export async function replay(format: Format, install: (typeof WAYS)[number][1]) {
  const paperclip = inject("paperclip");
  const slack = await startSlack({ triggerMs: 60_000 });
  onTestFinished(() => slack.stop());
  const lead = slack.addUser({ name: "Lead" });
  const ops = slack.addChannel({ name: "agent-ops", members: [lead] });
  const dm = slack.workspace.dmWith(lead.account);
  const { recording, backup } = readRecording(format, { lead: lead.id, ops: ops.id, dm: dm.id });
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
  /** Kiki's comments, by their issues' titles. */
  async function comments() {
    const byTitle: Record<string, string[]> = {};
    for (const { id, title } of issues) {
      const all = await request<Json[]>("GET", `/issues/${id}/comments`);
      byTitle[title] = all.filter(({ authorUserId }) => authorUserId).map(({ body }) => body);
    }
    return byTitle;
  }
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

  return { slack, lead, request, old, issue, untilIssue, comments, commentsBefore, released, live, answerTo };
}
