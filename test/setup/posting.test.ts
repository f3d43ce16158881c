import { afterEach, expect, it, vi } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { MINUTE } from "../../src/base/time.ts";
import { checkPosting } from "../../src/setup/doctor/check-posting.ts";
import { Report } from "../../src/setup/doctor/report.ts";
import { samplesFor } from "../../src/setup/doctor/samples.ts";
import { SlackApi } from "../../src/slack/api.ts";
import { bytesOf, MESSAGE_BYTES } from "../../src/slack/blocks.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { slackForTest } from "../sandbox/slack/bolt-harness.ts";

afterEach(() => void vi.restoreAllMocks());

it("has samples that are as large as a message may be", () => {
  const sizes = samplesFor("U1").flatMap(({ blocks }) => (blocks.length > 0 ? bytesOf(blocks) : []));
  expect(sizes.filter((size) => size > MESSAGE_BYTES || size < 0.9 * MESSAGE_BYTES)).toEqual([]);
});

it("reports each thing that Slack refuses or drops, with what it means, and still cleans up", async () => {
  const slack = await slackForTest();
  const lead = slack.addUser();
  const log = createLog({ level: "silent", secrets: [] });
  const api = new SlackApi({ token: slack.env.SLACK_BOT_TOKEN, apiUrl: slack.env.SLACK_API_URL, log });
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  slack.faults.add("chat.postMessage", { error: "msg_blocks_too_long" }, { times: 4 });
  slack.faults.add("chat.scheduleMessage", { error: "restricted_action" });
  slack.workspace.dropsMetadata = true;

  await checkPosting(new Report(), await connectSlack(api), lead.account.email);
  const lines = printed.mock.calls.join("\n");
  expect(lines).toMatch(/FAIL.*a proposal's card: .*msg_blocks_too_long.*as plain text/);
  expect(lines).toMatch(/FAIL.*plain text: Slack did not keep its metadata. A lost database/);
  expect(lines).toMatch(/FAIL.*a scheduled message: .*restricted_action.*when Kiki is gone/);
  expect(lines).toMatch(/ok .*deleted 2 messages/);
  expect(lead.dms()).toEqual([]);
});

it("warns of a clock only when it differs", () => {
  const printed = vi.spyOn(console, "log").mockImplementation(() => {});
  for (const ahead of [2000, -3 * MINUTE]) new Report().clock("Paperclip", ahead);
  expect(printed.mock.calls).toEqual([[expect.stringMatching(/^warn.*Paperclip's is 3 min.* behind/)]]);
});
