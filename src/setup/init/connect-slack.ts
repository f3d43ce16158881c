import { checkAppToken, slackFor } from "../../app/connect.ts";
import type { Log } from "../../base/log.ts";
import { parseEnvironment, type Variables } from "../../config/environment.ts";
import type { Slack } from "../../slack/client.ts";
import { createAppUrl, requireScopes } from "../requirements.ts";
import { askSecret, done, say, showLink, untilAccepted } from "./dialogue.ts";

/** Keeps the tokens that already work. Returns them as they go into `.env`. */
export async function connectToSlack(
  known: Variables,
  log: Log,
): Promise<{ slack: Slack; variables: Variables }> {
  const { SLACK_API_URL } = known;
  // A wrong address would otherwise be blamed on every token.
  parseEnvironment({ SLACK_API_URL });
  if (!known.SLACK_BOT_TOKEN) {
    say("Create Kiki's Slack app with this link. Pick your workspace, press Create, then install the app.");
    showLink(createAppUrl());
  }

  const { slack, SLACK_BOT_TOKEN } = await untilAccepted(
    known.SLACK_BOT_TOKEN,
    () =>
      askSecret(
        "Bot User OAuth Token (xoxb-…), from the app's OAuth & Permissions page",
        "SLACK_BOT_TOKEN in the environment",
      ),
    async (SLACK_BOT_TOKEN) => {
      const slack = await slackFor(parseEnvironment({ SLACK_API_URL, SLACK_BOT_TOKEN }), log);
      requireScopes(slack);
      return { slack, SLACK_BOT_TOKEN };
    },
  );
  done(`The bot token works, in ${slack.self.workspaceUrl}`);

  const SLACK_APP_TOKEN = await untilAccepted(
    known.SLACK_APP_TOKEN,
    () =>
      askSecret(
        "App-Level Token (xapp-…): generate one under Basic Information, with the scope connections:write",
        "SLACK_APP_TOKEN in the environment",
      ),
    async (SLACK_APP_TOKEN) => {
      await checkAppToken(parseEnvironment({ SLACK_API_URL, SLACK_APP_TOKEN }), log, slack);
      return SLACK_APP_TOKEN;
    },
  );
  done("The app token works");
  return { slack, variables: { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_API_URL } };
}
