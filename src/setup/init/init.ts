import { accessSync, constants } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { errorText, UserError } from "../../base/errors.ts";
import { createLog } from "../../base/log.ts";
import { ENV_FILE, parseEnvironment, readVariables, type Variables } from "../../config/environment.ts";
import {
  hasSettings,
  type SettingsSource,
  settingsAsJson,
  settingsName,
} from "../../config/load-settings.ts";
import { readSettingsText } from "../../config/settings-file.ts";
import type { Slack } from "../../slack/client.ts";
import { checkReviewFlags, chooseCompany, chooseReview } from "./choose-in-paperclip.ts";
import { chooseChannel, chooseLeads } from "./choose-in-slack.ts";
import { chooseProjectHomes } from "./choose-projects.ts";
import { connectToPaperclip, lastingKey, type Session, signOut } from "./connect-paperclip.ts";
import { connectToSlack } from "./connect-slack.ts";
import { begin, canAsk, confirm, done, end, talkOnStderr, warn } from "./dialogue.ts";
import { overwritten, settingsText, variableLines, withVariables } from "./written-files.ts";

export interface InitOptions {
  paperclipUrl?: string;
  publicUrl?: string;
  company?: string;
  channel?: string;
  leads?: string[];
  po?: string;
  project?: string[];
  schedule?: string;
  force?: boolean;
  printEnv?: boolean;
}

/** Writes nothing until every answer is in. Run again, it keeps what works and renews what does not. */
export async function init(options: InitOptions): Promise<void> {
  checkReviewFlags(options);
  const known = readVariables();
  const source = parseEnvironment({ KIKI_CONFIG: known.KIKI_CONFIG, KIKI_SETTINGS: known.KIKI_SETTINGS });
  if (options.printEnv) talkOnStderr();
  else for (const file of [source.KIKI_CONFIG, ENV_FILE]) requireWritable(file);
  begin("Setting up Kiki");
  const isChoosing = await choosesSettings(source, options);

  const log = createLog({ level: "silent", secrets: [] });
  const { slack, variables: tokens } = await connectToSlack(known, log);
  const session = await connectToPaperclip(options, known, log);
  let savedKey: string | undefined;
  try {
    const settings = isChoosing ? await chooseSettings(slack, session, options) : undefined;
    const variables = { ...tokens, ...session.addresses };
    if (options.printEnv) {
      const KIKI_SETTINGS = settingsAsJson({ ...source, KIKI_SETTINGS: settings ?? source.KIKI_SETTINGS });
      savedKey = await lastingKey(session);
      end("Give these variables to Kiki's host. They hold secrets, and are saved nowhere else.");
      const all = {
        ...variables,
        PAPERCLIP_API_KEY: savedKey,
        DATABASE_URL: known.DATABASE_URL,
        KIKI_SETTINGS,
      };
      console.log(variableLines(all).join("\n"));
      return;
    }
    savedKey = await saveVariables(variables, session, options);
    if (settings) await writeFileAtomic(source.KIKI_CONFIG, settings);
    done(`${settings ? "Wrote" : "Kept"} ${settingsName(source)}`);
  } finally {
    await signOut(session, savedKey);
  }
  const kiki = process.env.npm_lifecycle_event === "kiki" ? "npm run kiki --" : "kiki";
  end(`Start the bot with "${kiki} start". "${kiki} start --dry-run" first shows what it would do.`);
}

function requireWritable(file: string): void {
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new UserError(`${file} cannot be written: ${errorText(error)}.`);
  }
}

/** False if the settings that are there are kept. */
async function choosesSettings(
  source: SettingsSource,
  { force, printEnv, paperclipUrl: _, publicUrl: __, ...choices }: InitOptions,
): Promise<boolean> {
  if (!hasSettings(source)) return true;
  const hasChoices = Object.keys(choices).length > 0;
  if (printEnv) return hasChoices;
  const file = source.KIKI_CONFIG;
  if (source.KIKI_SETTINGS && hasChoices)
    throw new UserError(
      `KIKI_SETTINGS is set, so Kiki would not read ${file}. Unset it, or add --print-env.`,
    );
  if (source.KIKI_SETTINGS) return false;
  // A script that chooses nothing only wants its tokens and its key seen to.
  if (!canAsk() && !hasChoices) return false;
  return (
    force ||
    confirm(
      `${file} exists. Replace it? No keeps it, and only checks the tokens and the key.`,
      `--force to overwrite ${file}`,
    )
  );
}

async function chooseSettings(slack: Slack, session: Session, options: InitOptions): Promise<string> {
  const company = await chooseCompany(session, options.company);
  const channel = await chooseChannel(slack, options.channel);
  const leads = await chooseLeads(slack, channel, options.leads);
  const review = await chooseReview(session.paperclip, company.id, options);
  const homes = await chooseProjectHomes(slack, session.paperclip, company.id, channel);
  return settingsText({ company: company.setting, channel: channel.name, leads, homes, ...review });
}

/** Returns the Paperclip key that it saved. */
async function saveVariables(
  variables: Variables,
  session: Session,
  { force }: InitOptions,
): Promise<string | undefined> {
  const before = readSettingsText(ENV_FILE) ?? "";
  const lost = overwritten(before, {
    ...variables,
    PAPERCLIP_API_KEY: session.lapses ? undefined : session.key,
  }).join(", ");
  if (
    lost &&
    !force &&
    !(await confirm(`Replace ${lost} in ${ENV_FILE}?`, `--force to replace ${lost} in ${ENV_FILE}`))
  ) {
    throw new UserError("Nothing was written.");
  }
  const all = { ...variables, PAPERCLIP_API_KEY: await lastingKey(session) };
  await writeFileAtomic(ENV_FILE, withVariables(before, all), { mode: 0o600 });
  done(`Wrote ${ENV_FILE}, which only you can read`);
  for (const [name, value] of Object.entries(all)) {
    const exported = process.env[name]?.trim();
    if (exported && exported !== value)
      warn(`Unset ${name} in your environment, where it overrides ${ENV_FILE}.`);
  }
  return all.PAPERCLIP_API_KEY;
}
