import { join } from "node:path";
import { DAY, SECOND } from "../../../src/base/time.ts";
import { kikiFolder } from "../../sandbox/kiki-folder.ts";
import type { Channel, Slack } from "../../sandbox/slack/index.ts";
import { exportFiles } from "../../signals/synthetic/export-files.ts";
import { ChannelWriter } from "../../signals/synthetic/messages.ts";
import { benchmarkWorkspace, firstDay, office, planWorkspace } from "../../signals/synthetic/workspace.ts";
import { writeZip } from "../../signals/zip.ts";

/** Nearly all that Slack's rate limit lets Kiki read without a pause, which is when learning is busiest. */
export const LIVE_MESSAGES = 39_000;
const EXPORTED_MESSAGES = 100_000;
const DAYS = 77;

/** Replies are posted as messages of their own: each thread would cost a call, and slow learning down. */
export function addHistory(slack: Slack): Channel[] {
  const plan = { seed: 1, habits: office, people: 200, channels: 10, days: DAYS, messages: LIVE_MESSAGES };
  const workspace = planWorkspace(plan);
  for (const { id, name, guest } of workspace.members)
    slack.addUser({ id, name, kind: guest ? "guest" : "member" });
  const shift = Math.floor((Date.now() - (DAYS + 10) * DAY) / SECOND) - firstDay;
  return workspace.channelNames.map((name, index) => {
    const channel = slack.addChannel({ name });
    const records = new ChannelWriter(workspace, index).records.sort((a, b) => Number(a.ts) - Number(b.ts));
    for (const record of records) {
      const ts = (Number(record.ts) + shift).toFixed(6);
      if (!channel.find(ts)) channel.add({ user: String(record.user), text: record.text, ts });
    }
    return channel;
  });
}

export function writeExport(): Promise<string> {
  return writeZip(join(kikiFolder(), "export.zip"), exportFiles(benchmarkWorkspace(EXPORTED_MESSAGES)));
}
