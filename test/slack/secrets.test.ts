import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { z } from "zod";
import { createLog } from "../../src/base/log.ts";
import { SlackApi } from "../../src/slack/api.ts";
import { header, option, plainSection, section } from "../../src/slack/blocks.ts";
import { renderMarkdown } from "../../src/slack/markdown.ts";
import { forSlack } from "../../src/slack/outgoing.ts";
import { respondPrivately } from "../../src/slack/private-reply.ts";
import { escaped, inline, link, quoted } from "../../src/slack/text.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";

const LEAK = "deploy with DB_PWD=swordfish";
const plain = { type: "plain_text", text: LEAK };

it("hides a secret in any part of any call, even if nothing escaped it", async () => {
  const slack = await slackForTest();
  const { id } = slack.addUser();
  const log = createLog({ level: "silent", secrets: [] });
  const api = new SlackApi({ token: slack.env.SLACK_BOT_TOKEN, apiUrl: slack.env.SLACK_API_URL, log });
  const value = JSON.stringify({ company: "acme", value: { text: LEAK } });
  const blocks = [
    { type: "header", text: plain },
    { type: "section", text: { type: "mrkdwn", text: `<https://a.test/?token=sw0rdfish|${LEAK}>` } },
    { type: "rich_text", elements: [{ type: "rich_text_quote", elements: [{ type: "text", text: LEAK }] }] },
    {
      type: "actions",
      elements: [
        { type: "button", text: plain, value },
        { type: "static_select", placeholder: plain, options: [{ text: plain, value: LEAK }] },
      ],
    },
  ];
  const metadata = { event_type: "kiki", event_payload: { title: LEAK } };
  await api.call("chat.postMessage", { channel: id, text: LEAK, blocks, metadata }, z.unknown());
  await api.call(
    "views.publish",
    { user_id: id, view: { type: "home", blocks, private_metadata: value } },
    z.unknown(),
  );
  const responses: unknown[] = [];
  await respondPrivately(async (message) => responses.push(message), LEAK);

  const sent = JSON.stringify([slack.calls, responses]);
  expect(sent).not.toMatch(/sw.rdfish/);
  expect(sent.match(/DB_PWD=\[hidden\]/g)).toHaveLength(21);
});

it("leaves what Kiki reads back, and makes no text longer", () => {
  const own = {
    cursor: "dGVhbTpDMDYxRkE1UEJ4eXo5OHF3ZXJ0eTEyMzQ1Ng==",
    text: "*Password:* <@U1> has it, see <https://a.test/b?page=2|ACM-1>",
    value: JSON.stringify({ notice: "trouble:token:20260101", value: { key: "request:1a2b3c4d5e6f7a8b" } }),
  };
  expect(forSlack(own)).toEqual(own);
  expect(forSlack({ text: "DB_PWD=abcd" })).toEqual({ text: "DB_PWD=…" });
});

it.each<[string, (text: string) => unknown]>([
  ["escaped", (text) => escaped(text, 100)],
  ["inline", (text) => inline(text, 100)],
  ["quoted", (text) => quoted(text, 100)],
  ["link", (text) => link("https://a.test", text)],
  ["header", header],
  ["option", (text) => option(text, "1")],
  ["plainSection", (text) => plainSection(text, 100)],
  ["section", (text) => section("word ".repeat(570) + text)],
  ["renderMarkdown", (text) => renderMarkdown(text, 300)],
])("%s cuts no secret in half", (_name, build) => {
  for (let before = 0; before < 220; before++) {
    const text = `${"-".repeat(before)} postgres://kiki:ZZZZZZZZZZZZ@db/shop is down`;
    expect(JSON.stringify(forSlack(build(text)))).not.toContain("Z");
  }
});

it.each<[way: RegExp, files: string[]]>([
  [/new WebClient|\.apiCall\(/, ["src/slack/api.ts"]],
  [/\brespond\(/, ["src/slack/private-reply.ts"]],
  // Bolt's own client and `say`, and an acknowledgement that carries words.
  [
    /\bclient\.(?:chat|views|files)\b|async \(\{[^}]*\b(?:client|say)\b|\back\((?!\)|forSlack\(|errors\b|\{ \[live)/,
    [],
  ],
])("has no way to Slack by %s but through forSlack", (way, files) => {
  const users = ["src", "listeners", "schedulers"]
    .flatMap((root) =>
      readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => join(root, file)),
    )
    .filter((file) => file.endsWith(".ts") && way.test(readFileSync(file, "utf8")));
  expect(users).toEqual(files);
});
