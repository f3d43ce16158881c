import { statSync } from "node:fs";
import { loadCompanyEntries } from "../../app/company-entry.ts";
import { checkAppToken, logFor, paperclipFor, slackFor } from "../../app/connect.ts";
import { KnownNames } from "../../app/known-names.ts";
import { rememberedOf } from "../../app/socket/inspect.ts";
import { UserError } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { plural } from "../../base/text.ts";
import { ENV_FILE, type Environment, loadEnvironment, secretsOf } from "../../config/environment.ts";
import { settingsName } from "../../config/load-settings.ts";
import { ReadOnlySlackApi } from "../../operations/read-only.ts";
import { SlackApi } from "../../slack/api.ts";
import type { Slack } from "../../slack/client.ts";
import { oldManifestWarning, requireScopes } from "../requirements.ts";
import { checkCompanies } from "./check-company.ts";
import { checkDatabase } from "./check-database.ts";
import { checkPaperclip } from "./check-paperclip.ts";
import { checkPosting } from "./check-posting.ts";
import { checkSocket } from "./check-socket.ts";
import { checkViews } from "./check-views.ts";
import { Report } from "./report.ts";

export interface DoctorOptions {
  /** Who gets the test messages: a Slack id or an email, or true for the first lead. */
  post?: string | true;
}

/** Changes nothing unless it is asked to post, and goes on after a failure as far as it can. */
export async function doctor(options: DoctorOptions): Promise<void> {
  const report = new Report();
  const env = await report.check("Environment", () => loadEnvironment());
  if (env) await checkAll(report, env, options);
  if (report.failures.size > 0) throw new UserError(`\n${plural(report.failures.size, "check")} failed.`);
  console.log("\nKiki is ready to run.");
}

async function checkAll(report: Report, env: Environment, { post }: DoctorOptions): Promise<void> {
  report.secrets = secretsOf(env);
  const log = logFor(env);
  const mode = statSync(ENV_FILE, { throwIfNoEntry: false })?.mode ?? 0;
  if (mode & 0o077 && process.platform !== "win32") {
    report.warn("Environment", `other users can read ${ENV_FILE}. Run "chmod 600 ${ENV_FILE}".`);
  }
  const proxy = env.HTTPS_PROXY ?? env.HTTP_PROXY;
  if (proxy)
    report.ok("Proxy", `${new URL(proxy).host} is set. NO_PROXY lists the hosts to reach without it.`);
  const entries = await report.check(
    "Settings",
    () => loadCompanyEntries(env),
    ({ length }) => `${settingsName(env)} is valid, with ${plural(length, "company", "companies")}`,
  );
  const slack = await checkSlack(report, env, log, post ? SlackApi : ReadOnlySlackApi);
  const signedIn = await checkPaperclip(report, env, log);
  // The check of the database says why it cannot be read.
  const remembered = entries && (await rememberedOf(env, entries).catch(() => undefined));
  await checkCompanies(report, entries ?? [], remembered, slack, signedIn);
  // Views cannot be drawn for a company whose settings are wrong.
  if (slack && signedIn && entries?.[0] && report.failures.size === 0)
    await checkViews(
      report,
      { slack, paperclip: paperclipFor(env, log), log },
      entries[0],
      remembered?.get(entries[0].settings.company),
    );
  await checkDatabase(report, env);
  const { company = "", leads: [lead = ""] = [] } = entries?.[0]?.settings ?? {};
  const firstLead = new KnownNames(remembered?.get(company)?.ids).idOf("person", lead) ?? lead;
  const recipient = post === true ? firstLead : post;
  if (slack && recipient) await checkPosting(report, slack, recipient);
}

async function checkSlack(
  report: Report,
  env: Environment,
  log: Log,
  Api: typeof SlackApi,
): Promise<Slack | undefined> {
  const slack = await report.check(
    "Slack bot token",
    () => slackFor(env, log, Api),
    ({ self }) => `works, in ${self.workspaceUrl}`,
  );
  const warning = slack && oldManifestWarning(slack);
  if (slack)
    await report.check(
      "Slack scopes",
      () => requireScopes(slack),
      () => (warning ? "enough to run" : "all that the manifest lists"),
    );
  if (warning) report.warn("Slack scopes", warning);
  const appTokenWorks = await report.check(
    "Slack app token",
    () => checkAppToken(env, log, slack).then(() => true),
    () => "works",
  );
  if (appTokenWorks) await checkSocket(report, env, log);
  return slack;
}
