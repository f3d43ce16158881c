import assert from "node:assert/strict";
import { eventually } from "../sandbox/eventually.ts";
import { type Message, shownText } from "../sandbox/slack/index.ts";
import { ask, chapter, say, seen } from "./narrator.ts";
import type { Stage } from "./stage.ts";

const [APPROVE, REJECT] = ["✅ approve", "❌ reject"] as const;

const SOUND = {
  title: "Round the cart's total once",
  priority: "high",
  description:
    "Each line is rounded by itself, so a total can be a cent off.\n\nPaths: `src/cart.ts`\nRisk: low\nSize: small",
};
const INVENTED = {
  title: "Remove the old payment client",
  description: "Nothing calls it any more.\n\nPaths: `src/payments/legacy.ts`\nRisk: low\nSize: small",
};

export async function playProposals(stage: Stage): Promise<void> {
  const { hire, po, lead, ops } = stage;
  chapter("2. Proposal → approval → assignment");
  await hire("Builder", "finish");
  await po.setScript({
    firstRun: [
      { do: "propose", ...SOUND },
      { do: "propose", ...INVENTED },
      { do: "status", status: "done", comment: "Reviewed." },
    ],
  });
  say("You are the lead. You type /kiki maintain Website, and Kiki calls the PO for a review.");
  await lead.command("/kiki maintain Website", ops);

  await decide(stage, SOUND.title, [APPROVE, REJECT]);
  say("\nThe PO made up the next one's path, and the card says so.");
  await decide(stage, INVENTED.title, [REJECT, APPROVE]);
}

async function decide(stage: Stage, title: string, choices: [string, string]): Promise<void> {
  const { company, lead, ops, show } = stage;
  const { id, identifier } = await eventually(async () =>
    (await company.issues()).find((issue) => issue.title === title),
  );
  const card = await eventually(
    () => ops.messages().find(({ metadata }) => metadata?.event_payload.kiki_key === `card:${id}`),
    { what: `the card of ${identifier}` },
  );
  show(card);
  assert.match(shownText(card), title === SOUND.title ? /cart.ts` found/ : /legacy.ts` missing/);
  assert.equal((await company.issue(id)).status, "backlog");

  const approves = (await ask(`Your reaction to ${identifier}:`, choices)) === APPROVE;
  await lead.react(card, approves ? "white_check_mark" : "x");
  await eventually(() => /\*(Approved|Rejected)\* by/.test(shownText(card)), {
    what: "the decision on the card",
  });
  const { status, assigneeAgentId } = await company.issue(id);
  assert.deepEqual([status, assigneeAgentId], [approves ? "todo" : "cancelled", null]);
  seen(`Paperclip shows ${identifier} in ${status}, unassigned: "${(await company.comments(id))[0].body}"`);
  if (approves) await assign(stage, card, id);
}

async function assign({ company, slack, lead, show }: Stage, card: Message, issueId: string): Promise<void> {
  if ((await ask("Approval never assigns. Assign it to:", ["Builder", "nobody yet"])) !== "Builder") return;
  await lead.choose(card, "Assign to…", /^Builder/);
  await eventually(() => shownText(card).includes("*Done"), { what: "the card to say done" });
  show(
    await eventually(() => slack.thread(card).find(({ text }) => text.includes("marked done")), {
      what: "the result",
    }),
  );
  const { identifier, status } = await company.issue(issueId);
  assert.equal(status, "done");
  seen(`Paperclip shows ${identifier} done.`);
}
