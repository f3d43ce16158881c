// Records what a released Kiki leaves in its database, in Slack and in Paperclip:
//   tsx test/upgrade/record.ts BUILT_MAIN_JS FOLDER
// It presses that release's buttons, so a later format needs its labels here.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { addTeam } from "../directives/team.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { buttonsOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { companyRows, type Recording } from "./recording.ts";

const [entry = "", folder = ""] = process.argv.slice(2).map((path) => resolve(path));
const [paperclip, slack] = await Promise.all([startPaperclip(), startSlack({ triggerMs: 60_000 })]);
const company = await createCompany(paperclip, "Acme");
const { lead, member, ops, eng } = addTeam(slack);
member(0).post(eng, "We never deploy on Fridays.");
member(1).post(eng, "We always squash commits before merging.");

const po = await company.createAgent({ name: "Product Owner" });
const parrot = await company.createAgent({ name: "Parrot", script: "reply-ok" });
const resting = await company.createAgent({ name: "Resting" });
await company.createAgent({ name: "Builder", script: "finish" });
await resting.pause();
const settings = {
  company: "Acme",
  channel: "#agent-ops",
  leads: [lead.id],
  reaper: { every: "1s", silentAfter: "10s", limit: 1 },
  proposals: { every: "1s", from: [po.name] },
  digest: false,
};
const env = { ...slack.env, PAPERCLIP_URL: paperclip.url };
const kiki = await startKiki({ entry, env, config: { companies: [settings] } });
const patience = { timeout: 240_000 };
const inChannel = (words: string, button: string) =>
  eventually(
    () =>
      ops
        .messages()
        .find((message) => shownText(message).includes(words) && buttonsOf(message).includes(button)),
    patience,
  );

const snoozed = await company.createIssue({
  title: "Snoozed",
  status: "backlog",
  assigneeAgentId: parrot.id,
});
await lead.command(`/kiki snooze ${snoozed.identifier} 30d`, ops);
await eventually(() => lead.ephemerals().length);
await company.updateIssue(snoozed.id, { status: "todo" });
for (const title of ["Stuck first", "Stuck second"])
  await company.createIssue({ title, assigneeAgentId: parrot.id });
await company.createIssue({ title: "Behind a pause", assigneeAgentId: resting.id });

for (const title of ["Open for a reaction", "Open for a button", "Approved before", "Rejected before"])
  await po.propose({ title, description: `${title}: some words.` });
await inChannel("Open for a reaction", "Approve");
await inChannel("Open for a button", "Approve");
await lead.react(await inChannel("Approved before", "Approve"), "white_check_mark");
await lead.click(await inChannel("Rejected before", "Approve"), "Reject…");
await lead.submit({ reason: "Not this year." });
await inChannel("Approved before", "Assign…");

await inChannel("squash", "Dismiss");
await lead.click(await inChannel("Fridays", "Dismiss"), "Adopt for all agents");
await lead.command("/kiki profile", ops);
const profile = await eventually(() =>
  lead.ephemerals().find((reply) => shownText(reply).includes("Skyhook")),
);
const menus = (profile.blocks ?? []).flatMap(
  (block) => JSON.stringify(block).match(/pinned glossary[^"]*/) ?? [],
);
const nth = (profile.blocks ?? [])
  .filter((block) => JSON.stringify(block).includes("profile_entry"))
  .findIndex((block) => JSON.stringify(block).includes(menus[0] ?? "no term"));
await lead.choose(profile, "profile_entry", menus[0] ?? "", { nth });

await eventually(() => lead.dms().some((dm) => buttonsOf(dm).includes("Retry all")), patience);
await eventually(() => lead.dms().some((dm) => buttonsOf(dm).includes("Resume agent")), patience);
await eventually(async () => {
  const stuck = (await company.issues()).filter(({ title }) => title.startsWith("Stuck"));
  const notes = await Promise.all(stuck.map(({ id }) => company.documents(id)));
  return (
    notes.every((all) => all.some(({ key }) => key === "kiki")) && (await company.liveRuns()).length === 0
  );
}, patience);
await kiki.stop();

mkdirSync(folder, { recursive: true });
const backup = await kiki.run(["backup", join(folder, "backup.gz")]);
if (backup.code !== 0) throw new Error(backup.stderr);
const withReplies = (messages: ReturnType<typeof ops.messages>) =>
  messages
    .flatMap((message) => [message, ...slack.thread(message)])
    .map((message) => ({ ...message, edits: [] }));
const recording: Recording = {
  at: Date.now(),
  settings,
  companyId: company.id,
  leadId: lead.id,
  channels: { ops: ops.id, dm: lead.dms()[0]?.channel ?? "" },
  messages: [...withReplies(ops.messages()), ...withReplies(lead.dms())],
  paperclip: await companyRows(paperclip.databaseUrl, company.id),
};
const scratch = join(paperclip.workDir, "..");
const text = JSON.stringify(recording).replaceAll(scratch, "/sandbox");
writeFileSync(join(folder, "services.json.gz"), gzipSync(text));
await Promise.all([paperclip.stop(), slack.stop()]);
