import type { App, BlockButtonAction, RespondFn } from "@slack/bolt";
import type { Kiki } from "../src/context.ts";
import { toContent } from "../src/slack/blocks.ts";
import { answerCommand, type Invocation } from "../src/slack/commands/dispatch.ts";
import { pageOf, pageRequestSchema, TURN_PAGE } from "../src/slack/commands/paging.ts";
import type { Subcommand } from "../src/slack/commands/subcommand.ts";
import { explainFailure, replyPrivately, respondPrivately } from "../src/slack/private-reply.ts";

export function listenForCommands(app: App, kiki: Kiki, subcommands: readonly Subcommand[]): void {
  async function answer(invocation: Invocation, page: number, respond: RespondFn): Promise<void> {
    const { text, userId, channelId, isRepeat } = invocation;
    const reply = await answerCommand(kiki, subcommands, invocation).catch((error) =>
      explainFailure(kiki.log, error),
    );
    if (!reply) return;
    const content = pageOf(toContent(reply), { text, page });
    await respondPrivately(respond, content, isRepeat).catch(() =>
      replyPrivately(kiki.slack, userId, { channel: channelId }, content),
    );
  }

  app.command("/kiki", async ({ ack, command, respond }) => {
    await ack();
    const { text, user_id: userId, channel_id: channelId, trigger_id: triggerId } = command;
    await answer({ text, userId, channelId, triggerId }, 1, respond);
  });

  app.action<BlockButtonAction>(TURN_PAGE, async ({ ack, action, body, respond }) => {
    await ack();
    const { text, page } = pageRequestSchema.parse(JSON.parse(action.value ?? ""));
    const place = { userId: body.user.id, channelId: body.channel?.id ?? "", triggerId: body.trigger_id };
    await answer({ ...place, text, isRepeat: true }, page, respond);
  });
}
