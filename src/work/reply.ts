import { standingNotices } from "../notices/notices.ts";
import { section } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import type { Place } from "../slack/outbox.ts";
import type { Target } from "../steering/controls.ts";
import {
  chosenIssues,
  noteField,
  openReplyForm,
  openWordsForm,
  orderByPress,
  orderKeyOfPress,
  type Pressed,
  replyOf,
  type Wanted,
} from "../steering/forms.ts";
import { askAbout, questionFields } from "./ask.ts";
import { askForm, type CardTarget, replyForm } from "./controls.ts";
import { awaitWords, placeOfPress } from "./hear-back.ts";
import { issueOfPress } from "./press.ts";
import { rightOn } from "./rights.ts";

// Reply… and Ask…, for whoever may steer an issue or asked for it.

/** Gives the orders, and has each agent's next words come to `place`. The caller has checked the right. */
async function replyTo(
  press: Pressed,
  issues: Wanted["issue"][],
  words: string | undefined,
  place: Place,
): Promise<string | undefined> {
  const { id, ctx, userId } = press;
  const since = ctx.now();
  const wanted = issues.map((issue) => replyOf(issue, words));
  for (const { id: issueId } of issues)
    await awaitWords(ctx, { key: orderKeyOfPress(id, issueId), issueId, userId, place, since });
  return orderByPress(press, wanted);
}

/** Reply… on a notice, for one of its issues or for all. */
export async function sendReply(press: Press<Target>): Promise<Reply | undefined> {
  return replyTo(press, await chosenIssues(press), press.answers.note, await placeOfPress(press.ctx, press));
}

export async function openCardReplyForm(press: Press<CardTarget>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  const issue = await issueOfPress(press, "reply");
  // It has asked since the card was drawn. Whoever may steer is shown the question.
  if ((await standingNotices(ctx, { prefix: "request:interaction:", issueId: issue.id })).length > 0)
    return (await rightOn(ctx, userId, issue.id)) === "steer"
      ? openReplyForm(press)
      : "Its agent has asked someone a question, and waits for that answer first. *Ask…* reaches it meanwhile.";
  const blocks = [
    section(issueHeading(ctx, issue)),
    noteField("What should the agent know? It gets this under your name.", false),
  ];
  return openWordsForm(
    press,
    [issue.id],
    replyForm.form(ctx.company.id, value, { title: "Reply", submit: "Send", blocks }),
  );
}

export async function replyOnCard(press: Press<CardTarget>): Promise<Reply | undefined> {
  const issue = await issueOfPress(press, "reply");
  return replyTo(
    press,
    [issue],
    press.answers.note ?? "",
    await placeOfPress(press.ctx, { ...press, ...press.value }),
  );
}

export async function openAskForm(press: Press<CardTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const issue = await issueOfPress(press, "reply");
  const blocks = [
    section(issueHeading(ctx, issue)),
    ...questionFields(
      "Your question",
      "Its agent answers in a run of its own. The work is not interrupted, changed or reopened.",
    ),
  ];
  await press.openForm(askForm.form(ctx.company.id, value, { title: "Ask", submit: "Ask", blocks }));
}

export async function askOnCard(press: Press<CardTarget>): Promise<Reply | undefined> {
  const { id } = await issueOfPress(press, "reply");
  const place = await placeOfPress(press.ctx, { ...press, ...press.value });
  return askAbout(press, id, press.answers.question ?? "", place);
}
