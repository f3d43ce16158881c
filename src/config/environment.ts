import { resolve } from "node:path";
import { parse as parseDotenv } from "dotenv";
import { z } from "zod";
import type { UserError } from "../base/errors.ts";
import { jsonIn } from "../base/text.ts";
import { count } from "./fields.ts";
import { readSettingsText, settingError } from "./settings-file.ts";

const token = z.string().regex(/^[!-~]+$/, "holds a space or an unusual character. Paste it again.");

function webAddress(example: string): z.ZodType<string, string> {
  return z
    .url({ protocol: /^https?$/, error: `is not a web address. Write it like ${example}.`, abort: true })
    .refine((text) => !new URL(text).username && !new URL(text).password, "must not hold a user or password.")
    .transform((text) => {
      const { origin, pathname } = new URL(text);
      return origin + pathname.replace(/\/+$/, "");
    });
}

const paperclipAddress = webAddress("http://127.0.0.1:3100").transform((url) =>
  url.replace(/(?<!\/)\/api$/i, ""),
);

const proxyAddress = z
  .string()
  .transform((text) => (text.includes("://") ? text : `http://${text}`))
  .pipe(
    z.url({
      protocol: /^(?:https?|socks5)$/,
      error: "is not a proxy's address. Write it like http://proxy:3128.",
    }),
  );

const NOT_HEADERS = 'must be a JSON object of headers in plain ASCII, like {"X-Gate-Token": "abc"}.';
const headers = z
  .string()
  .transform(jsonIn)
  .pipe(
    z.record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
      z.string(NOT_HEADERS).regex(/^[ -~]*$/, NOT_HEADERS),
      NOT_HEADERS,
    ),
  )
  .transform((given) => Object.fromEntries(new Headers(given)))
  .refine((given) => !given.host, "cannot change Host. Put that name in PAPERCLIP_URL.");

const environmentSchema = z.object({
  SLACK_BOT_TOKEN: token
    .regex(/^xoxb-/, 'must start with "xoxb-". Copy the Bot User OAuth Token from OAuth & Permissions.')
    .optional(),
  SLACK_APP_TOKEN: token
    .regex(/^xapp-/, 'must start with "xapp-". Copy an App-Level Token from Basic Information.')
    .optional(),
  SLACK_API_URL: webAddress("https://slack.com/api")
    .transform((url) => (new URL(url).pathname === "/" ? `${url}/api/` : `${url}/`))
    .prefault("https://slack.com/api"),
  PAPERCLIP_URL: paperclipAddress.prefault("http://127.0.0.1:3100"),
  PAPERCLIP_PUBLIC_URL: paperclipAddress.optional(),
  PAPERCLIP_API_KEY: token.optional(),
  PAPERCLIP_HEADERS: headers.optional(),
  HTTPS_PROXY: proxyAddress.optional(),
  HTTP_PROXY: proxyAddress.optional(),
  DATABASE_URL: z
    .url({
      protocol: /^postgres(?:ql)?$/,
      error: "is not a Postgres address. Write it like postgres://user:password@host/database, or unset it.",
    })
    .optional(),
  KIKI_DATA_DIR: z
    .string()
    .transform((path) => resolve(path))
    .prefault(".kiki"),
  KIKI_CONFIG: z.string().default("kiki.yaml"),
  KIKI_SETTINGS: z.string().optional(),
  KIKI_LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error."))
    .prefault("info"),
  KIKI_HEALTH_PORT: count(1, 65_535).optional(),
  KIKI_HEALTH_HOST: z.string().default("127.0.0.1"),
});

export type Environment = z.output<typeof environmentSchema>;

export type Variables = Record<string, string | undefined>;

export const ENV_FILE = ".env";

export function loadEnvironment(variables: Variables = process.env, file = ENV_FILE): Environment {
  return parseEnvironment(readVariables(variables, file));
}

/** The process's variables over those in `.env`, unchecked. An empty value counts as unset. */
export function readVariables(variables: Variables = process.env, file = ENV_FILE): Variables {
  return { ...filled(parseDotenv(readSettingsText(file) ?? "")), ...filled(variables) };
}

export function parseEnvironment(variables: Variables): Environment {
  const result = environmentSchema.safeParse(variables);
  if (result.data?.PAPERCLIP_API_KEY && result.data.PAPERCLIP_HEADERS?.authorization) {
    throw variableError(
      "PAPERCLIP_HEADERS",
      "cannot set Authorization, which carries PAPERCLIP_API_KEY. Have the gate take another header.",
    );
  }
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw variableError(String(issue?.path[0]), issue?.message ?? "");
}

function filled(variables: Variables): Variables {
  const set: Variables = {};
  for (const [name, given = ""] of Object.entries(variables)) {
    // `docker run --env-file` leaves the quotes on.
    const value = given.replace(/^'(.*)'$/, "$1");
    // The first line's indentation is part of the YAML.
    if (value.trim()) set[name] = name === "KIKI_SETTINGS" ? value : value.trim();
  }
  for (const name of ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]) {
    const lowerCase = set[name.toLowerCase()];
    if (lowerCase) set[name] = lowerCase;
  }
  return set;
}

export function variableError(variable: string, problem: string): UserError {
  return settingError(".env or the environment", [variable], problem);
}

export function requireToken(env: Environment, variable: "SLACK_BOT_TOKEN" | "SLACK_APP_TOKEN"): string {
  const value = env[variable];
  if (value) return value;
  throw variableError(variable, 'is not set. Add the token of your Slack app, or run "kiki init".');
}

/** What must never appear in a log or an error. */
export function secretsOf(env: Environment): string[] {
  const passwords = [env.DATABASE_URL, env.HTTPS_PROXY, env.HTTP_PROXY].map(
    (url) => url && new URL(url).password,
  );
  return [
    env.SLACK_BOT_TOKEN,
    env.SLACK_APP_TOKEN,
    env.PAPERCLIP_API_KEY,
    ...secretsInHeaders(env.PAPERCLIP_HEADERS),
    ...passwords.map((password) => password && `:${password}@`),
  ].filter((secret): secret is string => Boolean(secret));
}

/** Hiding a short word, such as "Bearer" or "1", would only garble the text around it. */
export function secretsInHeaders(given: Record<string, string> = {}): string[] {
  return Object.values(given).flatMap((value) => value.match(/[^\s;=]{8,}/g) ?? []);
}

/** For messages: without the user and the password. */
export function databaseName(env: Environment): string {
  if (!env.DATABASE_URL) return `the embedded database in ${env.KIKI_DATA_DIR}`;
  const { host, pathname } = new URL(env.DATABASE_URL);
  return `Postgres at ${host}${pathname}`;
}
