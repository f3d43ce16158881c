import type * as types from "@slack/types";
import { findRequest } from "../../db/requests.ts";
import { UserError } from "../base/errors.ts";
import { context } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { inline, withoutMrkdwn } from "../slack/text.ts";
import { ask, questionFields } from "../work/ask.ts";
import { placeOfPress } from "../work/hear-back.ts";
import { askForm, type Shown } from "./controls.ts";
import { headlineOf, wantedOf } from "./notice.ts";
import { recordedIn } from "./record.ts";
import type { AgentRequest } from "./request.ts";

// Ask… on a request: a question to the agent that made it, while the request waits as before.

type Askable = AgentRequest & Required<Pick<AgentRequest, "agent">>;

async function askable({ ctx, value }: Press<Shown>): Promise<Askable> {
  const request = recordedIn(await findRequest(ctx, value.key))?.request;
  if (!request?.agent) throw new UserError("This request has ended, so nobody was asked.");
  return { ...request, agent: request.agent };
}

export async function openRequestQuestion(press: Press<Shown>): Promise<undefined> {
  await press.openForm(requestQuestionForm(press, await askable(press)));
}

export function requestQuestionForm({ ctx, value }: Press<Shown>, request: Askable): types.ModalView {
  const effect = `${inline(request.agent.name, 60)} answers in this message's thread. The request waits as before.`;
  const blocks = [context(headlineOf(ctx, request)), ...questionFields("Your question", effect)];
  return askForm.form(ctx.company.id, value, { title: "Ask", submit: "Ask", blocks });
}

export async function askAboutRequest(press: Press<Shown>): Promise<Reply | undefined> {
  const request = await askable(press);
  const [issue] = request.issues;
  const { ask: asked } = request;
  const path =
    asked.kind === "approval"
      ? `/approvals/${asked.id}`
      : issue && `/issues/${issue.id}/${asked.kind === "interaction" ? "interactions" : "comments"}`;
  const question = {
    ...{ text: press.answers.question ?? "", subject: "request" as const, agentId: request.agent.id },
    about: issue?.identifier ?? `${request.agent.name}'s request`,
    request: { title: request.subject ?? withoutMrkdwn(wantedOf(request)), path },
  };
  return ask(press, issue?.id ?? null, question, await placeOfPress(press.ctx, press));
}
