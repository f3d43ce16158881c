// Records what a released Kiki leaves in its database, in Slack and in Paperclip:
//   tsx test/upgrade/record.ts BUILT_MAIN_JS FOLDER
// It presses the buttons of 0.2.0, so a later format needs its labels here.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { MINUTE } from "../../src/base/time.ts";
import { addTeam } from "../directives/team.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { askConfirmation, askQuestions, asksThenFinishes, question } from "../sandbox/paperclip/asks.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { buttonsOf, shownText, startSlack } from "../sandbox/slack/index.ts";
import { companyRows, type Recording } from "./recording.ts";

const [entry = "", folder = ""] = process.argv.slice(2).map((path) => resolve(path));
const [paperclip, slack] = await Promise.all([startPaperclip(), startSlack({ triggerMs: 60_000 })]);
const company = await createCompany(paperclip, "Acme");
const { lead, member, ops, eng } = addTeam(slack);
for (const turn of [0, 1]) {
  member(turn).post(eng, "We never deploy on Fridays.");
  member(turn).post(eng, "We always squash commits before merging.");
}

const po = await company.createAgent({ name: "Product Owner" });
const parrot = await company.createAgent({ name: "Parrot", script: "reply-ok" });
const mute = await company.createAgent({ name: "Mute", script: "reply-ok" });
const resting = await company.createAgent({ name: "Resting" });
await company.createAgent({ name: "Builder", script: "finish" });
await resting.pause();
const settings = {
  company: "Acme",
  channel: "#agent-ops",
  leads: [lead.id],
  reaper: { every: "1s", silentAfter: "10s", limit: 1 },
  proposals: { every: "1s", from: [po.name] },
  requests: { every: "1s" },
  digest: false,
};
const proxy = await startProxy(paperclip.url);
const env = { ...slack.env, PAPERCLIP_URL: proxy.url };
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
const replied = [];
for (const title of ["Reply arrived", "Reply lost", "Reply unsent"])
  replied.push(await company.createIssue({ title, assigneeAgentId: mute.id }));
const asked = [];
for (const [title, steps] of Object.entries({
  "Answer arrived": askConfirmation("May I drop the table?"),
  "Answer lost": askQuestions([question("Which region?")]),
  "Not answered": askQuestions([question("Which day?")]),
})) {
  const asker = await company.createAgent({
    name: `Asker ${asked.length + 1}`,
    script: asksThenFinishes(steps),
  });
  asked.push(await company.createIssue({ title, assigneeAgentId: asker.id }));
}
await company.createIssue({ title: "Behind a pause", assigneeAgentId: resting.id });

for (const title of ["Open for a reaction", "Open for a button", "Approved before", "Rejected before"])
  await po.propose({ title, description: `${title}: some words.` });
await inChannel("Open for a reaction", "Approve");
await inChannel("Open for a button", "Approve");
await lead.react(await inChannel("Approved before", "Approve"), "white_check_mark");
await lead.click(await inChannel("Rejected before", "Approve"), "Reject…");
await lead.submit({ reason: "Not this year." });
await inChannel("Approved before", "Assign to…");

await inChannel("squash", "Dismiss");
await lead.click(await inChannel("Fridays", "Dismiss"), "Adopt for all agents");
const dmWith = (words: string, button: string) =>
  eventually(() => lead.dms().find((dm) => shownText(dm).includes(words) && buttonsOf(dm).includes(button)), {
    ...patience,
    what: `${button} for ${words}`,
  });
for (const { title } of asked) await dmWith(title, "Open in Paperclip");
for (const title of ["Stuck first", "Stuck second", ...replied.map(({ title }) => title)])
  await dmWith(title, "Retry all");
await dmWith("Behind a pause", "Resume agent");
const untilNoRuns = () => eventually(async () => (await company.liveRuns()).length === 0, patience);
await untilNoRuns();
await kiki.stop();

// From here on only these two are due a nudge, and a second one would be a repeat.
const patient = { ...settings, reaper: { ...settings.reaper, silentAfter: "20m" } };
const nudged = [];
for (const title of ["Nudge arrived", "Nudge lost"]) {
  const sleeper = await company.createAgent({ name: `Sleeper ${nudged.length + 1}`, script: "reply-ok" });
  const { id } = await company.createIssue({ title, assigneeAgentId: sleeper.id });
  await eventually(async () => (await company.issue(id)).status === "blocked", patience);
  await untilNoRuns();
  await company.backdate(id, 30 * MINUTE);
  nudged.push({ id, title });
}

/** Kiki's next write to the issue arrives or not, as its title says. Kiki then learns no more of the issue. */
function catchWrite({ id, title }: { id: string; title: string }): Promise<unknown> {
  const before = () => void proxy.rule({ path: id, fault: "reset" });
  const fault = title.endsWith("arrived") ? "lose-reply" : "reset";
  const rules = ["PATCH", "POST"].map((method) => proxy.rule({ method, path: id, times: 1, before, fault }));
  const caught = eventually(() => rules.some(({ hits }) => hits > 0), { ...patience, what: title });
  return caught.finally(() => rules.map((rule) => rule.remove()));
}
const [unsent] = replied.slice(-1);
const caught = [...nudged, ...replied.slice(0, 2), ...asked.slice(0, 2)].map(catchWrite);
await kiki.restart({ config: { companies: [patient] } });
await Promise.all(caught.slice(0, nudged.length));

proxy.rule({ path: unsent.id, fault: "reset" });
for (const { title } of replied) {
  const answers = () =>
    lead.ephemerals().length + lead.dms().flatMap((dm) => [dm, ...slack.thread(dm)]).length;
  const before = answers();
  await lead.click(await dmWith(title, "Reply…"), "Reply…");
  await lead.submit({ issue: new RegExp(title), note: `Words for ${title}: see https://example.com/a?b=1` });
  await eventually(() => answers() > before, patience);
}
await lead.click(await dmWith("Answer arrived", "Open in Paperclip"), /^(Accept|Confirm|Yes)/);
await lead.click(await dmWith("Answer lost", "Answer…"), "Answer…");
await lead.submit({ text1: "Europe, please." });
await Promise.all(caught);
await untilNoRuns();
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
  settings: patient,
  companyId: company.id,
  leadId: lead.id,
  channels: { ops: ops.id, dm: lead.dms()[0]?.channel ?? "" },
  messages: [...withReplies(ops.messages()), ...withReplies(lead.dms())],
  paperclip: await companyRows(paperclip.databaseUrl, company.id),
};
const scratch = join(paperclip.workDir, "..");
const text = JSON.stringify(recording).replaceAll(scratch, "/sandbox");
writeFileSync(join(folder, "services.json.gz"), gzipSync(text));
await Promise.all([paperclip.stop(), slack.stop(), proxy.stop()]);
