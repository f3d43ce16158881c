import { countConnections } from "../../../listeners/bolt.ts";
import { isBotRunning } from "../../app/socket/socket.ts";
import type { Log } from "../../base/log.ts";
import { plural } from "../../base/text.ts";
import { type Environment, requireToken, variableError } from "../../config/environment.ts";
import type { Report } from "./report.ts";

const SUBJECT = "Slack connection";

/** Slack hands each click to any one of an app's connections, so another Kiki gets its share of them. */
export async function checkSocket(report: Report, env: Environment, log: Log): Promise<void> {
  const open = await report.check(SUBJECT, () =>
    countConnections(requireToken(env, "SLACK_APP_TOKEN"), env.SLACK_API_URL, log),
  );
  if (open === undefined) return;
  const others = open - Number(await isBotRunning(env.KIKI_DATA_DIR));
  const advice =
    "Stop it, or give it a Slack app of its own. If you have only just stopped one, try again in a minute.";
  if (others <= 0) report.ok(SUBJECT, "works, and no other Kiki uses this app");
  else if (env.DATABASE_URL)
    report.warn(
      SUBJECT,
      `this app has ${plural(open, "open connection")}. That is right if as many replicas run on this database. Any other Kiki takes clicks that it cannot serve. ${advice}`,
    );
  else
    report.fail(
      SUBJECT,
      variableError(
        "SLACK_APP_TOKEN",
        `another Kiki is connected to this Slack app, and takes some of the clicks and commands. ${advice}`,
      ),
    );
}
