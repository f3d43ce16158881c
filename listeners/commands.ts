import type { App, BlockButtonAction } from "@slack/bolt";
import type { Kiki } from "../src/context.ts";
import { type Content, toContent } from "../src/slack/blocks.ts";
import { answerCommand, type Invocation } from "../src/slack/commands/dispatch.ts";
import { pageOf, pageRequestSchema, TURN_PAGE } from "../src/slack/commands/paging.ts";
import type { Subcommand } from "../src/slack/commands/subcommand.ts";
import { explainFailure } from "./failure.ts";

export function listenForCommands(app: App, kiki: Kiki, subcommands: readonly Subcommand[]): void {
  async function answer(invocation: Invocation, page: number): Promise<Content> {
    const reply = await answerCommand(kiki, subcommands, invocation).catch((error) =>
      explainFailure(kiki.log, error),
    );
    return pageOf(toContent(reply), { text: invocation.text, page });
  }

  app.command("/kiki", async ({ ack, command, respond }) => {
    await ack();
    const invocation = { text: command.text, userId: command.user_id, channelId: command.channel_id };
    await respond({ ...(await answer(invocation, 1)), response_type: "ephemeral" });
  });

  app.action<BlockButtonAction>(TURN_PAGE, async ({ ack, action, body, respond }) => {
    await ack();
    const { text, page } = pageRequestSchema.parse(JSON.parse(action.value ?? ""));
    const invocation = { text, userId: body.user.id, channelId: body.channel?.id ?? "", isRepeat: true };
    await respond({
      ...(await answer(invocation, page)),
      response_type: "ephemeral",
      replace_original: true,
    });
  });
}
