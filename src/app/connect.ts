import { z } from "zod";
import type { UserError } from "../base/errors.ts";
import { createLog, type Log } from "../base/log.ts";
import { type Environment, requireToken, secretsOf, variableError } from "../config/environment.ts";
import { isHeldBack } from "../operations/read-only.ts";
import { Paperclip, type PaperclipOptions } from "../paperclip/client.ts";
import { listCompanies, type PaperclipCompany } from "../paperclip/companies.ts";
import { type OnHeldBack, ReadOnlyPaperclip } from "../paperclip/dry-run.ts";
import { HostNotAllowed, hasStatus, NotFromPaperclip, type PaperclipError } from "../paperclip/error.ts";
import { SlackApi } from "../slack/api.ts";
import { connectSlack, type Slack } from "../slack/client.ts";
import { isSlackRefusal } from "../slack/error.ts";

/** A write that was held back is no failure, and a dry run's plan tells of it. */
export function logFor(env: Environment): Log {
  return createLog({ level: env.KIKI_LOG_LEVEL, secrets: secretsOf(env), isExpected: isHeldBack });
}

function paperclipOptions(env: Environment, log: Log): PaperclipOptions {
  return {
    url: env.PAPERCLIP_URL,
    publicUrl: env.PAPERCLIP_PUBLIC_URL,
    apiKey: env.PAPERCLIP_API_KEY,
    headers: env.PAPERCLIP_HEADERS,
    log,
  };
}

/** Unable to write, so that a command can do so only by asking for `writingPaperclipFor`. */
export function paperclipFor(env: Environment, log: Log, onHeldBack?: OnHeldBack): Paperclip {
  return new ReadOnlyPaperclip(paperclipOptions(env, log), onHeldBack);
}

export function writingPaperclipFor(env: Environment, log: Log): Paperclip {
  return new Paperclip(paperclipOptions(env, log));
}

/** The first call to Paperclip, at which a wrong address or key shows. */
export async function visibleCompanies(paperclip: Paperclip): Promise<PaperclipCompany[]> {
  try {
    return await listCompanies(paperclip);
  } catch (error) {
    if (hasStatus(error, 401, 403)) {
      throw variableError(
        "PAPERCLIP_API_KEY",
        `Paperclip refused access (${error.status}): the key is missing, wrong, expired or an agent's. Set a company admin's board key; "kiki init" gets one.`,
      );
    }
    if (error instanceof HostNotAllowed || error instanceof NotFromPaperclip || hasStatus(error, 200, 404))
      throw addressError(paperclip, error);
    throw error;
  }
}

/** What a gate answers to a stranger: a refusal, or the way to its sign-in page. */
const GATE_ANSWERS = [302, 303, 307, 401, 403];

/** Says what to change when Paperclip itself was not reached. */
export function addressError({ url }: Paperclip, error: PaperclipError): UserError {
  if (error instanceof HostNotAllowed) return variableError("PAPERCLIP_URL", error.reason);
  const status = error instanceof NotFromPaperclip ? error.answered : error.status;
  if (status && GATE_ANSWERS.includes(status)) {
    return variableError(
      "PAPERCLIP_HEADERS",
      `something in front of ${url} turns Kiki away (${status}). If it is a gate, set the headers that it wants. Otherwise check PAPERCLIP_URL.`,
    );
  }
  return variableError(
    "PAPERCLIP_URL",
    `no Paperclip answers at ${url} (${status ?? error.reason}). Start it, or give the address at which you open it, without the part that names a company or page.`,
  );
}

export async function slackFor(env: Environment, log: Log, Api = SlackApi): Promise<Slack> {
  const api = new Api({ token: requireToken(env, "SLACK_BOT_TOKEN"), apiUrl: env.SLACK_API_URL, log });
  try {
    return await connectSlack(api);
  } catch (error) {
    if (!isSlackRefusal(error)) throw error;
    throw variableError(
      "SLACK_BOT_TOKEN",
      `Slack refused it (${error.reason}). Copy the Bot User OAuth Token from your app's OAuth & Permissions page.`,
    );
  }
}

export async function checkAppToken(env: Environment, log: Log, bot?: Slack): Promise<void> {
  const api = new SlackApi({ token: requireToken(env, "SLACK_APP_TOKEN"), apiUrl: env.SLACK_API_URL, log });
  try {
    await api.call("apps.connections.open", {}, z.unknown());
  } catch (error) {
    if (!isSlackRefusal(error)) throw error;
    throw variableError(
      "SLACK_APP_TOKEN",
      `Slack refused it (${error.reason}). Make an App-Level Token with the scope connections:write on your app's Basic Information page.`,
    );
  }
  if (bot) await requireSameApp(api, bot);
}

/** Slack sends a button's press to the app that posted it. If Slack does not name both apps, the tokens pass. */
async function requireSameApp(appApi: SlackApi, { api, self }: Slack): Promise<void> {
  const app = z.object({ app_id: z.string() });
  const [ofApp, ofBot] = await Promise.all([
    appApi.call("auth.test", {}, app),
    api.call("bots.info", { bot: self.botId }, z.object({ bot: app })),
  ]).catch(() => []);
  if (!ofApp || !ofBot || ofApp.app_id === ofBot.bot.app_id) return;
  throw variableError(
    "SLACK_APP_TOKEN",
    `it belongs to another Slack app (${ofApp.app_id}) than SLACK_BOT_TOKEN, so no button would work. Make one under Basic Information at https://api.slack.com/apps/${ofBot.bot.app_id}.`,
  );
}
