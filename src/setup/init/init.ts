import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { intro, outro } from "@clack/prompts";
import writeFileAtomic from "write-file-atomic";
import { errorText, UserError } from "../../base/errors.ts";
import { createLog } from "../../base/log.ts";
import { ENV_FILE, parseEnvironment, readVariables, type Variables } from "../../config/environment.ts";
import { readSettingsText } from "../../config/settings-file.ts";
import type { Slack } from "../../slack/client.ts";
import { checkReviewFlags, chooseCompany, chooseReview } from "./choose-in-paperclip.ts";
import { chooseChannel, chooseLeads } from "./choose-in-slack.ts";
import {
  chooseAddresses,
  connectToPaperclip,
  lastingKey,
  type Session,
  signOut,
} from "./connect-paperclip.ts";
import { connectToSlack } from "./connect-slack.ts";
import { canAsk, confirm, done, warn } from "./dialogue.ts";
import { overwritten, settingsText, withVariables } from "./written-files.ts";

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
}

/** Writes nothing until every answer is in. Run again, it keeps what works and renews what does not. */
export async function init(options: InitOptions): Promise<void> {
  checkReviewFlags(options);
  const known = readVariables();
  const { KIKI_CONFIG: settingsFile } = parseEnvironment({ KIKI_CONFIG: known.KIKI_CONFIG });
  for (const file of [settingsFile, ENV_FILE]) requireWritable(file);
  if (canAsk) intro("Setting up Kiki");
  const writesSettings = await mayWriteSettings(settingsFile, options);

  const log = createLog({ level: "silent", secrets: [] });
  const { slack, variables } = await connectToSlack(known, log);
  const session = await connectToPaperclip(options.paperclipUrl, known, log);
  let savedKey: string | undefined;
  try {
    const addresses = await chooseAddresses(
      session.paperclip.url,
      options.publicUrl ?? known.PAPERCLIP_PUBLIC_URL,
    );
    const settings = writesSettings ? await chooseSettings(slack, session, options) : undefined;
    savedKey = await saveVariables({ ...variables, ...addresses }, session, options);
    if (settings) await writeFileAtomic(settingsFile, settings);
    done(`${settings ? "Wrote" : "Kept"} ${settingsFile}`);
  } finally {
    await signOut(session, savedKey);
  }
  const kiki = process.env.npm_lifecycle_event === "kiki" ? "npm run kiki --" : "kiki";
  const next = `Start the bot with "${kiki} start". "${kiki} start --dry-run" first shows what it would do.`;
  (canAsk ? outro : done)(next);
}

function requireWritable(file: string): void {
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new UserError(`${file} cannot be written: ${errorText(error)}.`);
  }
}

async function mayWriteSettings(
  file: string,
  { force, paperclipUrl: _, publicUrl: __, ...choices }: InitOptions,
): Promise<boolean> {
  if (!existsSync(file)) return true;
  // A script that chooses nothing only wants its tokens and its key seen to.
  if (!canAsk && Object.keys(choices).length === 0) return false;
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
  return settingsText({ company: company.setting, channel: channel.name, leads, ...review });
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
