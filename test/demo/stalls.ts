import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { chapter, progress, quote, say, seen } from "./narrator.ts";
import { NUDGE_LIMIT, type Stage } from "./stage.ts";

const PATIENCE = 180_000;

export async function playStalls({ company, hire, lead, show }: Stage): Promise<void> {
  chapter("3. Stall → recovery → person");
  const dmsBefore = lead.dms().length;
  const sleeper = await hire("Sleeper", "idle-until-nudged");
  const parrot = await hire("Parrot", "reply-ok");
  const dozing = await company.createIssue({ title: "Update the footer", assigneeAgentId: sleeper.id });
  const stuck = await company.createIssue({ title: "Fix the search index", assigneeAgentId: parrot.id });
  say(`Sleeper takes ${dozing.identifier} and Parrot takes ${stuck.identifier}. Both go silent.`);
  progress("Here Kiki waits 8 seconds for a signal, where the default is 30 minutes…");

  const nudgesOn = async (issueId: string): Promise<string[]> =>
    (await company.comments(issueId)).map(({ body }) => body).filter((body) => body.startsWith("Kiki"));

  await eventually(async () => (await company.issue(dozing.id)).status === "done", {
    what: "Sleeper to finish",
    timeout: PATIENCE,
  });
  const [nudge] = await nudgesOn(dozing.id);
  assert.ok(nudge, "Sleeper finished without a nudge");
  quote(nudge);
  seen(`After that nudge, Paperclip shows ${dozing.identifier} done. Nobody was disturbed.`);

  progress(`Parrot answers each nudge with "OK", which is no progress…`);
  const escalation = await eventually(
    () => lead.dms().find((message) => shownText(message).includes(stuck.identifier)),
    {
      what: "the escalation",
      timeout: PATIENCE,
    },
  );
  show(escalation);
  assert.equal((await nudgesOn(stuck.id)).length, NUDGE_LIMIT);
  assert.equal(lead.dms().length, dmsBefore + 1);
  seen(`Kiki stopped at its limit of ${NUDGE_LIMIT} nudges, and you got one DM.`);
}
