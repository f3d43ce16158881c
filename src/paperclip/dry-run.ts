import { z } from "zod";
import { getAgent } from "./agents.ts";
import { Paperclip, type PaperclipOptions, type WriteMethod } from "./client.ts";
import { PaperclipError } from "./error.ts";
import { getIssue, issueSchema } from "./issues.ts";

const ONLY_READS = /\/file-resources\/availability$/;
const LOCKED = 423;

const text = z.string().nullish().catch(undefined);
const writeSchema = z
  .object({ status: text, assigneeAgentId: text, title: text, comment: text, body: text })
  .catch({});

/** A write that Kiki itself did not send. It says nothing about Paperclip. */
export class HeldBack extends PaperclipError {
  constructor(request: string) {
    // With a status, as an error without one means that Paperclip does not answer.
    super(request, "held back, as this command only reads", "not_sent", LOCKED);
  }
}

/** Hears of a write that was held back. Its `key` is the same when it is tried again. */
export type OnHeldBack = (key: string, describe: () => Promise<string>) => Promise<void>;

/** Reads as usual. Each write throws `HeldBack`. */
export class ReadOnlyPaperclip extends Paperclip {
  constructor(
    options: PaperclipOptions,
    private readonly onHeldBack?: OnHeldBack,
  ) {
    super(options);
  }

  override async send<T>(method: WriteMethod, path: string, body: unknown, schema: z.ZodType<T>): Promise<T> {
    if (ONLY_READS.test(path)) return super.send(method, path, body, schema);
    const write = writeSchema.parse(body);
    // Without a comment's words, which tell of ages that grow from one try to the next.
    const key = JSON.stringify([method, path, write.status, write.assigneeAgentId, write.title, write.body]);
    await this.onHeldBack?.(
      key,
      async () => (await this.describe(path, write).catch(() => undefined)) ?? `send ${method} ${path}`,
    );
    throw new HeldBack(`${method} ${path}`);
  }

  private async describe(path: string, write: z.output<typeof writeSchema>): Promise<string | undefined> {
    const [, kind, id = "", part] = path.split("/");
    const agent = async (agentId: string): Promise<string> => (await getAgent(this, agentId)).name;
    const assignee = write.assigneeAgentId && (await agent(write.assigneeAgentId));
    if (kind === "companies" && part === "issues") {
      return `create the issue "${write.title}"${assignee ? ` for ${assignee}` : ""}`;
    }
    if (kind === "agents" && part === "wakeup") return `wake ${await agent(id)}`;
    if (kind === "agents" && part === "instructions-bundle")
      return `write the directives of ${await agent(id)}`;
    if (kind === "issues" && part === "scheduled-retry")
      return `start Paperclip's retry of ${(await getIssue(this, id, issueSchema)).identifier} now`;
    if (kind !== "issues" || (part && part !== "documents")) return undefined;

    const issue = await getIssue(this, id, issueSchema);
    if (part) return `write a note on ${issue.identifier}: ${write.body?.trimEnd().split("\n").at(-1)}`;
    const isNudge = assignee && write.assigneeAgentId === issue.assigneeAgentId && write.comment;
    const changes = [
      isNudge ? `nudge ${assignee}` : assignee && `assign it to ${assignee}`,
      write.status && `move it to ${write.status}`,
      write.comment && `comment: ${write.comment}`,
    ];
    return `change ${issue.identifier}: ${changes.filter(Boolean).join(", ") || "take it from its assignee"}`;
  }
}
