import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { loadEnvironment, secretsOf } from "../../src/config/environment.ts";
import { loadSettings, parseSettings, settingsAsJson } from "../../src/config/load-settings.ts";
import { variableLines } from "../../src/setup/init/written-files.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";

const CLEAN = "SLACK_BOT_TOKEN=xoxb-1\nPAPERCLIP_URL=https://paperclip.test\n";

function load(contents: string | Buffer, variables = {}) {
  const file = join(kikiFolder(), ".env");
  writeFileSync(file, contents);
  return loadEnvironment(variables, file);
}

describe(".env", () => {
  it.each([
    ["a BOM", `\ufeff${CLEAN}`],
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["quotes", CLEAN.replace(/=(.*)/g, '="$1"')],
    ["spaces, export and comments", CLEAN.replace(/(.*)=(.*)/g, "export $1 = '$2' # ours")],
    ["a trailing slash", CLEAN.replace(".test", ".test/")],
    ["/api on the URL", CLEAN.replace(".test", ".test/api/")],
    ["empty values", `${CLEAN}DATABASE_URL=\nPAPERCLIP_API_KEY=""\n`],
  ])("reads the same with %s", (_, text) => {
    expect(load(text)).toEqual(load(CLEAN));
    expect(load(text)).toMatchObject({ SLACK_BOT_TOKEN: "xoxb-1", PAPERCLIP_URL: "https://paperclip.test" });
  });

  it("gives way to the process's variables, unless they are empty", () => {
    expect(load(CLEAN, { SLACK_BOT_TOKEN: "xoxb-2", PAPERCLIP_URL: "" })).toMatchObject({
      SLACK_BOT_TOKEN: "xoxb-2",
      PAPERCLIP_URL: "https://paperclip.test",
    });
  });

  it("keeps a host that is called api", () => {
    expect(load("PAPERCLIP_URL=http://api/").PAPERCLIP_URL).toBe("http://api");
  });

  it.each([
    ["PAPERCLIP_URL=localhost:3100", /PAPERCLIP_URL: is not a web address.*http:\/\//],
    ["SLACK_BOT_TOKEN=xapp-secret", /SLACK_BOT_TOKEN: must start with "xoxb-"/],
    ["DATABASE_URL=mysql://u:secret@db/x", /DATABASE_URL: is not a Postgres address/],
    ["HTTPS_PROXY=ftp://u:secret@proxy", /HTTPS_PROXY: is not a proxy's address/],
    ["PAPERCLIP_HEADERS=X-Token: secret", /PAPERCLIP_HEADERS: must be a JSON object/],
    ['PAPERCLIP_HEADERS=["secret"]', /PAPERCLIP_HEADERS: must be a JSON object/],
    ['PAPERCLIP_HEADERS={"X Token": "secret"}', /PAPERCLIP_HEADERS: must be a JSON object/],
    ['PAPERCLIP_HEADERS={"X-Token": "secret\\n"}', /PAPERCLIP_HEADERS: must be a JSON object/],
    ['PAPERCLIP_HEADERS={"Host": "secret"}', /PAPERCLIP_HEADERS: cannot change Host/],
    ['PAPERCLIP_API_KEY=k\nPAPERCLIP_HEADERS={"Authorization": "secret"}', /cannot set Authorization/],
  ])("names the key and the fix, and not the value, for %s", (line, message) => {
    expect(() => load(line)).toThrow(message);
    expect(() => load(line)).not.toThrow("secret");
  });

  it("names the cause when the file is UTF-16, or far too large", () => {
    expect(() => load(Buffer.from(`\ufeff${CLEAN}`, "utf16le"))).toThrow("is not UTF-8 text");
    expect(() => load("#".repeat(300_000))).toThrow("over the limit");
  });
});

describe("KIKI_SETTINGS", () => {
  const yaml = `companies:\n  - company: "Ada's $HOME #1 \\"Ltd\\""\n    channel: "#ops"\n    leads: [U1]\n`;
  const expected = parseSettings("", yaml);
  const [line = ""] = variableLines({ KIKI_SETTINGS: settingsAsJson(load("", { KIKI_SETTINGS: yaml })) });

  it.each([
    ["the file's text", () => load("", { KIKI_SETTINGS: yaml })],
    ["that text, indented", () => load("", { KIKI_SETTINGS: yaml.replace(/^/gm, "    ") })],
    ["the printed line, in .env", () => load(line)],
    [
      "the printed line, with its quotes left on",
      () => load("", { KIKI_SETTINGS: line.replace(/^\w+=/, "") }),
    ],
  ])("takes %s", (_, environment) => {
    expect(loadSettings(environment())).toEqual(expected);
  });

  it("is named in place of the file", () => {
    expect(() => loadSettings(load("KIKI_SETTINGS={compnies: []}"))).toThrow(/^KIKI_SETTINGS: compnies: /);
  });
});

it("logs no token, key or password, wherever it stands", () => {
  const env = load(`${CLEAN}PAPERCLIP_API_KEY=pcp_abc\nDATABASE_URL=postgres://kiki:hunter2@db/kiki`);
  const lines: string[] = [];
  const log = createLog({
    level: "info",
    secrets: secretsOf(env),
    destination: { write: (line) => lines.push(line) },
  });

  log.warn(
    { err: new Error("Bearer pcp_abc"), deep: { url: env.DATABASE_URL } },
    "with xoxb-1 and xapp-9-z\nnext",
  );

  expect(lines).toHaveLength(1);
  expect(JSON.parse(lines[0] ?? "")).toMatchObject({
    err: "Bearer [hidden]",
    deep: { url: "postgres://kiki[hidden]db/kiki" },
    msg: "with [hidden] and [hidden]\nnext",
  });
});
