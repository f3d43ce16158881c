import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { elapsed, later, MINUTE, timeOfTs } from "../../base/time.ts";
import type { SlackApi } from "../../slack/api.ts";
import { openDirectChannel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import type { Person } from "../../slack/people.ts";
import { findRosterEntry } from "../../slack/roster.ts";
import { listScheduled, scheduleMessage, unschedule } from "../../slack/scheduled-messages.ts";
import type { Report } from "./report.ts";
import { type Sample, samplesFor } from "./samples.ts";

/** Not that of Kiki's real messages, so a running bot never takes a sample for one. */
const EVENT_TYPE = "kiki_doctor";
const SCHEDULED_TEXT = "This was a test by kiki doctor, which could not take it back. Nothing is wrong.";

const postedSchema = z.object({ ts: z.string() });
const historySchema = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      metadata: z.object({ event_type: z.string(), event_payload: z.unknown().optional() }).optional(),
    }),
  ),
});

/** Tries in a person's DM what Kiki asks of Slack, with none of the outbox's fallbacks, and removes it all. */
export async function checkPosting(report: Report, slack: Slack, typed: string): Promise<void> {
  const channel = await report.check("Test DM", async () => {
    const { id, name } = await recipient(slack, typed);
    const dm = await openDirectChannel(slack.api, id);
    report.ok("Test DM", `${name} gets a few messages, which are then deleted`);
    return { id: dm, userId: id };
  });
  if (!channel) return;
  const trial = new Trial(report, slack.api, channel.id);
  try {
    for (const sample of samplesFor(channel.userId)) await trial.postAndEdit(sample);
    await trial.replyInThread();
    await trial.schedule();
  } finally {
    await trial.cleanUp();
  }
}

async function recipient({ people }: Slack, typed: string): Promise<Person> {
  const entry = await findRosterEntry(people, typed);
  const ids = "userId" in entry ? [entry.userId] : await people.inGroup(entry.groupId);
  for (const id of ids) {
    const person = await people.get(id);
    if (person.standing === "member") return person;
  }
  throw new UserError(`"${typed}" has no full member of the workspace.`);
}

class Trial {
  private readonly posted: string[] = [];

  constructor(
    private readonly report: Report,
    private readonly api: SlackApi,
    private readonly channel: string,
  ) {}

  async postAndEdit({ name, text, blocks, payload }: Sample): Promise<void> {
    const { api, channel } = this;
    const metadata = (round: number): object => ({
      event_type: EVENT_TYPE,
      event_payload: { ...payload, round },
    });
    const ts = await this.step(
      name,
      "posted at its largest",
      "Kiki would send these as plain text, with no buttons",
      () => this.post({ text, blocks, metadata: metadata(1) }),
    );
    if (!ts) return;
    if (this.posted.length === 1) this.report.clock("Slack", elapsed(new Date(), timeOfTs(ts)));
    await this.step(name, "metadata read back", "A lost database could not be rebuilt from Slack", () =>
      this.requireMetadata(ts, metadata(1)),
    );
    await this.step(name, "edited", "These would go out of date", async () => {
      await api.call("chat.update", { channel, ts, text, blocks, metadata: metadata(2) }, z.unknown());
      await this.requireMetadata(ts, metadata(2));
    });
  }

  async replyInThread(): Promise<void> {
    const [parent] = this.posted;
    if (!parent) return;
    await this.step(
      "a reply in a thread",
      "posted, and found again",
      "Reminders would not arrive",
      async () => {
        const ts = await this.post({ text: "A test of replies.", thread_ts: parent });
        const thread = await this.api.call(
          "conversations.replies",
          { channel: this.channel, ts: parent },
          historySchema,
        );
        if (!thread.messages.some((reply) => reply.ts === ts)) throw new UserError("Slack does not list it");
      },
    );
  }

  async schedule(): Promise<void> {
    const { api, channel } = this;
    const consequence = "Nobody would be told when Kiki is gone";
    await this.step("a scheduled message", "set, listed and taken back", consequence, async () => {
      await scheduleMessage(api, {
        channelId: channel,
        text: SCHEDULED_TEXT,
        postAt: later(new Date(), 10 * MINUTE),
      });
      const ours = (await listScheduled(api)).filter(({ text }) => text === SCHEDULED_TEXT);
      if (ours.length === 0) throw new UserError("Slack does not list it");
      for (const message of ours) {
        if (!(await unschedule(api, message, new Date())))
          throw new UserError("Slack would not take it back");
      }
    });
  }

  /** Newest first, as a message that still has replies would leave a tombstone. */
  async cleanUp(): Promise<void> {
    if (this.posted.length === 0) return;
    await this.step(
      "clean-up",
      `deleted ${plural(this.posted.length, "message")}`,
      "They stay in the DM",
      async () => {
        for (const ts of this.posted.toReversed())
          await this.api.call("chat.delete", { channel: this.channel, ts }, z.unknown());
      },
    );
  }

  private async post(message: object): Promise<string> {
    const args = { ...message, channel: this.channel, unfurl_links: false, unfurl_media: false };
    const { ts } = await this.api.call("chat.postMessage", args, postedSchema);
    this.posted.push(ts);
    return ts;
  }

  private async requireMetadata(ts: string, sent: object): Promise<void> {
    const args = {
      channel: this.channel,
      oldest: ts,
      latest: ts,
      inclusive: true,
      include_all_metadata: true,
    };
    const { messages } = await this.api.call("conversations.history", args, historySchema);
    if (!isDeepStrictEqual(messages[0]?.metadata, sent))
      throw new UserError("Slack did not keep its metadata");
  }

  /** A refusal is reported with what it would mean for the team. */
  private step<T>(
    name: string,
    success: string,
    consequence: string,
    run: () => Promise<T>,
  ): Promise<T | undefined> {
    const explained = (): Promise<T> =>
      run().catch((error) => {
        if (!isSlackRefusal(error) && !(error instanceof UserError)) throw error;
        throw new UserError(`${name}: ${error.message}. ${consequence}.`);
      });
    return this.report.check("Test DM", explained, () => `${name}: ${success}`);
  }
}
