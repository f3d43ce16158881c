import type { App, BlockAction, RespondFn } from "@slack/bolt";
import { z } from "zod";
import type { Kiki } from "../src/context.ts";
import { refusalFor } from "../src/slack/access.ts";
import { toContent } from "../src/slack/blocks.ts";
import { type Control, type Press, type Reply, stampSchema } from "../src/slack/controls.ts";
import { showForm } from "../src/slack/forms.ts";
import { replyPrivately } from "../src/slack/private-reply.ts";
import { explainFailure } from "./failure.ts";

/** What it returns, or the message of a `UserError`, goes privately to the person who acted. */
export type PressHandler<Value> = (press: Press<Value>) => Promise<Reply | undefined>;

interface Use {
  userId: string;
  stamp: string;
  triggerId?: string;
  channelId?: string;
  choice?: string;
  answers?: Press<unknown>["answers"];
}

const chosen = z.object({ value: z.string() }).nullish();
const elementSchema = z.object({ value: z.string().nullish(), selected_option: chosen });
const answersSchema = z.record(z.string(), z.record(z.string(), elementSchema));

export function listenForControl<Value>(
  app: App,
  kiki: Kiki,
  control: Control<Value>,
  handle: PressHandler<Value>,
): void {
  async function serve({
    stamp,
    triggerId,
    channelId,
    answers = {},
    ...use
  }: Use): Promise<Reply | undefined> {
    const { company, value } = stampSchema.parse(JSON.parse(stamp));
    const ctx = kiki.companies.find((candidate) => candidate.company.id === company);
    if (!ctx) return "Kiki is not serving that company now, so nothing was changed.";
    const openForm: Press<Value>["openForm"] = (form) => showForm(kiki.slack, form, { triggerId, channelId });
    const refusal = await refusalFor(ctx, use.userId, control.access);
    return refusal ?? handle({ ...use, ctx, answers, openForm, value: control.schema.parse(value) });
  }

  async function answer(use: Use, respond?: RespondFn): Promise<void> {
    const reply = await serve(use).catch((error) => explainFailure(kiki.log, error));
    if (!reply) return;
    if (respond) await respond({ ...toContent(reply), response_type: "ephemeral", replace_original: false });
    else await replyPrivately(kiki.slack, use.userId, use.channelId, reply);
  }

  app.action<BlockAction>(control.id, async ({ ack, action, body, respond }) => {
    await ack();
    const { value, selected_option } = elementSchema.parse(action);
    const use = { userId: body.user.id, triggerId: body.trigger_id, channelId: body.channel?.id };
    await answer(
      { ...use, stamp: value ?? action.block_id, choice: selected_option?.value },
      body.response_url ? respond : undefined,
    );
  });

  app.view(control.id, async ({ ack, body, view }) => {
    await ack();
    const answers = Object.entries(answersSchema.parse(view.state.values)).map(([name, elements]) => [
      name,
      elements[name]?.value ?? elements[name]?.selected_option?.value,
    ]);
    const stamp = view.private_metadata;
    const channelId = stampSchema.parse(JSON.parse(stamp)).channel;
    await answer({ userId: body.user.id, stamp, channelId, answers: Object.fromEntries(answers) });
  });
}
