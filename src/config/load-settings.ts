import { existsSync } from "node:fs";
import { isScalar, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { z } from "zod";
import { errorText, UserError } from "../base/errors.ts";
import { nearest } from "../base/text.ts";
import type { Environment } from "./environment.ts";
import { type Settings, settingsSchema } from "./settings.ts";
import { readSettingsText, type SettingPath, settingError } from "./settings-file.ts";

export type SettingsSource = Pick<Environment, "KIKI_SETTINGS" | "KIKI_CONFIG">;

/** What messages call the settings: the file, or the variable that stands in for it. */
export function settingsName({ KIKI_SETTINGS, KIKI_CONFIG }: SettingsSource): string {
  return KIKI_SETTINGS ? "KIKI_SETTINGS" : KIKI_CONFIG;
}

export function hasSettings({ KIKI_SETTINGS, KIKI_CONFIG }: SettingsSource): boolean {
  return KIKI_SETTINGS !== undefined || existsSync(KIKI_CONFIG);
}

export function loadSettings(source: SettingsSource): Settings {
  return parseSettings(settingsName(source), settingsIn(source));
}

/** The same settings as JSON, which is YAML that fits on one line. */
export function settingsAsJson(source: SettingsSource): string {
  loadSettings(source);
  return JSON.stringify(readYaml(settingsName(source), settingsIn(source)));
}

function settingsIn({ KIKI_SETTINGS, KIKI_CONFIG: file }: SettingsSource): string {
  const text = KIKI_SETTINGS ?? readSettingsText(file);
  if (text !== undefined) return text;
  throw new UserError(
    `${file}: there is no such file. Run "kiki init" to write it, or set KIKI_CONFIG or KIKI_SETTINGS.`,
  );
}

export function parseSettings(file: string, text: string): Settings {
  const result = settingsSchema.safeParse(readYaml(file, text), { error: describe, reportInput: true });
  if (result.success) return result.data;
  // A misspelt key also shows as a missing one, and the misspelling is the more useful to hear of.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  const path: SettingPath = issue?.path ?? [];
  const unknownKey = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  throw settingError(file, [...path, ...unknownKey], issue?.message ?? "");
}

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject) {
    const known = Object.keys(issue.inst.shape);
    const near = nearest(issue.keys[0] ?? "", known);
    return `is not a setting. ${near ? `Did you mean "${near}"?` : `Here you can set: ${known.join(", ")}.`}`;
  }
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing. Add it; docs/settings.md has an example.";
  return issue.expected === "object"
    ? 'must hold settings, written as "key: value" on indented lines.'
    : "must be a single value. Put it in quotes if it holds a colon or brackets.";
}

const UNQUOTED_HASH = /(?:^\s*-\s+|:\s+|[[,]\s*)(#[^\s,\]}]+)/;

/**
 * Every value is read as text, so that an agent named 007 keeps its zeros; the schema finds the numbers.
 * A key left empty is left out, and so takes its default.
 */
function readYaml(file: string, saved: string): unknown {
  // Text copied from a web page or a chat brings no-break spaces, which look like indentation but are not.
  const text = saved.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: "failsafe", merge: true, lineCounter, prettyErrors: false });
  const lines = text.split("\n");
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  function refuseUnquotedHash(line: number): void {
    const source = lines[line - 1] ?? "";
    const hash = source.trimStart().startsWith("#") ? undefined : UNQUOTED_HASH.exec(source)?.[1];
    if (!hash) return;
    const key = /(\w+):\s*\[?[^:]*#/.exec(source)?.[1];
    throw new UserError(
      `${file}: line ${line}: ${key ? `${key}: ` : ""}YAML reads an unquoted ${hash} as a comment. Put it in quotes: "${hash}".`,
    );
  }

  const [error] = document.errors;
  if (error) {
    if (/^```/m.test(text))
      throw new UserError(`${file}: the \`\`\` lines are Markdown, not YAML. Delete them.`);
    for (let line = 1; line <= lineAt(error.pos[0]); line++) refuseUnquotedHash(line);
    throw new UserError(`${file}: line ${lineAt(error.pos[0])}: ${explain(error)}`);
  }
  const isEmpty = (node: unknown): boolean =>
    node === null || (isScalar(node) && node.type === "PLAIN" && /^(?:|~|null)$/.test(String(node.value)));
  visit(document, {
    Scalar(_, node) {
      if (isEmpty(node) && node.range) refuseUnquotedHash(lineAt(node.range[0]));
    },
  });
  visit(document, { Pair: (_, pair) => (isEmpty(pair.value) ? visit.REMOVE : undefined) });
  try {
    return document.toJS() || {};
  } catch (cause) {
    throw new UserError(`${file}: ${errorText(cause)}. Put a value that starts with * in quotes.`);
  }
}

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs as indentation. Use spaces.";
  if (code === "BAD_SCALAR_START") return `${message}. Put the value in quotes, such as "@on-call".`;
  if (code === "DUPLICATE_KEY") return "this key is given twice. Keep one.";
  return `this is not valid YAML (${message}). Check its indentation and quotes.`;
}
