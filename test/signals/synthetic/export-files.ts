import { createHash } from "node:crypto";
import { timeOfTs } from "../../../src/base/time.ts";
import { ChannelWriter, type SlackRecord } from "./messages.ts";
import type { Workspace } from "./workspace.ts";

const team = "T0000000001";

/** Five characters of base64, as Slack's are. Digits alone collide in V8's string table, and slow parsing at random. */
function blockId(ts: string): string {
  return createHash("md5").update(ts).digest("base64").slice(0, 5);
}

/** The fields that Slack repeats on every message, which make up most of a real export. */
function asExported(record: SlackRecord, name: string | undefined): SlackRecord {
  if (record.subtype) return record;
  const section = { type: "rich_text_section", elements: [{ type: "text", text: record.text }] };
  const avatar = `https://avatars.example/${record.user}_72.png`;
  return {
    ...record,
    client_msg_id: `00000000-0000-4000-8000-${record.ts.replace(".", "").slice(-12)}`,
    team,
    user_team: team,
    source_team: team,
    user_profile: {
      avatar_hash: "0a1b2c3d4e5f",
      image_72: avatar,
      first_name: name,
      real_name: name,
      display_name: name,
      team,
      name,
      is_restricted: false,
      is_ultra_restricted: false,
    },
    blocks: [{ type: "rich_text", block_id: blockId(record.ts), elements: [section] }],
  };
}

/** As a tool that rewrites exports leaves it. */
function asLean({
  type: _type,
  parent_user_id: _parent,
  latest_reply: _latest,
  ...record
}: SlackRecord): SlackRecord {
  return record as SlackRecord;
}

/** A workspace as the files of a Slack export, made one channel at a time. */
export function* exportFiles(workspace: Workspace, { lean = false } = {}): Generator<[string, unknown]> {
  const { members, channelNames, timezone } = workspace;
  const names = new Map(members.map(({ id, name }) => [id, name]));
  yield [
    "users.json",
    members.map(({ id, name, guest }) => ({
      id,
      team_id: team,
      real_name: name,
      tz: timezone,
      is_restricted: guest,
    })),
  ];
  yield ["channels.json", channelNames.map((name, index) => ({ id: `C${index}`, name }))];
  for (const [index, channel] of channelNames.entries()) {
    const days = new Map<string, SlackRecord[]>();
    for (const record of new ChannelWriter(workspace, index).records.sort(
      (a, b) => Number(a.ts) - Number(b.ts),
    )) {
      const date = timeOfTs(record.ts).toISOString().slice(0, 10);
      days.set(date, [
        ...(days.get(date) ?? []),
        lean ? asLean(record) : asExported(record, names.get(String(record.user))),
      ]);
    }
    for (const [date, records] of days)
      yield [`${channel}/${date}.json`, lean ? JSON.stringify(records) : records];
  }
}
