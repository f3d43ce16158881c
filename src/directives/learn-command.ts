import { setTimeout as sleep } from "node:timers/promises";
import { errorText } from "../base/errors.ts";
import { SECOND } from "../base/time.ts";
import { listSignalChannels } from "../signals/live/channels.ts";
import type { CommandRequest } from "../slack/commands/subcommand.ts";
import { postOnce } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";
import { learnNow } from "./learn.ts";
import { learnedSummary } from "./learned-summary.ts";

/** A first run can outlast the half hour in which Slack lets a command be answered. */
const PATIENCE = 20 * SECOND;

export async function learnCommand({ ctx, userId }: CommandRequest): Promise<string> {
  if (!ctx.company.signals)
    return "Learning is turned off. Remove `signals: false` from kiki.yaml to turn it on.";
  const { channels, problems } = await listSignalChannels(ctx);
  if (channels.length + problems.length === 0) {
    return "Kiki has no channel to learn from. Invite it to the team's channels; with several companies, or for a private channel, also list them under `signals.channels` in kiki.yaml.";
  }
  const key = `learned:${userId}:${ctx.now().getTime()}`;
  const answer = learnNow(ctx).then(
    (learned) =>
      learnedSummary(learned)
        .map((line) => inline(line, 400))
        .join("\n"),
    (err) => {
      ctx.log.warn({ err }, "Learning failed");
      return `Learning did not finish: ${inline(errorText(err))}. Kiki will take it up again in a few minutes.`;
    },
  );
  const prompt = await Promise.race([answer, sleep(PATIENCE, undefined, { ref: false })]);
  if (prompt) return prompt;
  answer
    .then((text) => postOnce(ctx, key, text, { userId }))
    .catch((err) => ctx.log.warn({ err }, "The result of learning could not be saved for Slack"));
  return "Kiki is still reading, as fast as Slack allows. You will get the result as a DM.";
}
