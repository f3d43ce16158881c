import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findMessage } from "../../db/messages.ts";
import { UserError } from "../base/errors.ts";
import { withoutSecrets } from "../base/secrets.ts";
import type { CompanyContext } from "../context.ts";
import { type Attachment, downloadAttachment, listAttachments } from "../paperclip/deliverables.ts";
import { findDocument } from "../paperclip/issue-documents.ts";
import { getVisibleIssue } from "../paperclip/issues.ts";
import { mayShowIn } from "../slack/access.ts";
import { isDirectChannel, openDirectChannel } from "../slack/channels.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { readAll } from "../slack/read-all.ts";
import { inline, showableLine } from "../slack/text.ts";
import { uploadFile } from "../slack/upload.ts";
import { type ContentTarget, documentButton } from "./controls.ts";
import { placeOfPress } from "./hear-back.ts";
import { requireRight } from "./rights.ts";

// An agent's documents and files. Text opens in a window. Any other file is posted where the card is.

const LARGEST_FILE = 25 * 1024 * 1024;
const GONE = "Paperclip no longer has that.";

async function requireVisible({ ctx, userId, value, noticeKey }: Press<ContentTarget>): Promise<void> {
  // Whoever a review is for may see what it is about.
  if (!noticeKey) await requireRight(ctx, userId, value.issueId, "read");
  if (!(await getVisibleIssue(ctx.paperclip, ctx.company.id, value.issueId))) throw new UserError(GONE);
}

async function fetchFile(
  ctx: CompanyContext,
  { issueId, id }: ContentTarget,
): Promise<Attachment & { bytes: Buffer }> {
  const file = (await listAttachments(ctx.paperclip, issueId)).find((one) => one.id === id);
  if (!file) throw new UserError(GONE);
  if ((file.byteSize ?? 0) > LARGEST_FILE)
    throw new UserError("That file is over 25 MB. Open it in Paperclip.");
  return { ...file, bytes: await downloadAttachment(ctx.paperclip, id) };
}

export function readText(press: Press<ContentTarget>): Promise<undefined> {
  const { ctx, value } = press;
  return readAll(press, documentButton, async () => {
    await requireVisible(press);
    if (value.is === "document") {
      const document = await findDocument(ctx.paperclip, value.issueId, encodeURIComponent(value.id));
      if (!document) throw new UserError(GONE);
      return { title: value.id, markdown: document.body };
    }
    const { originalFilename: name, bytes } = await fetchFile(ctx, value);
    const text = bytes.toString();
    // Indented, it is a block of code that nothing in it can close.
    return { title: name ?? "File", markdown: name?.endsWith(".md") ? text : text.replace(/^/gm, "    ") };
  });
}

export async function postFile(press: Press<ContentTarget>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  await requireVisible(press);
  if (ctx.slack.self.scopes?.includes("files:write") === false)
    return "Kiki may not post files in this workspace yet, so open it in Paperclip. `kiki doctor` says how to allow it.";
  const place = await placeOfPress(ctx, { ...press, card: value.card });
  const found =
    place !== "channel" && "threadOf" in place ? await findMessage(ctx, place.threadOf) : undefined;
  // A file does not pass the outbox, and its issue may just have moved to a private project.
  const isShared = found?.channelId && !isDirectChannel(found.channelId);
  const parent =
    isShared && !(await mayShowIn(ctx, found.channelId ?? "", { issueId: value.issueId }))
      ? undefined
      : found;
  const channelId = parent?.channelId ?? (await openDirectChannel(ctx.slack.api, userId));
  const threadTs = parent?.threadTs ?? parent?.ts ?? undefined;
  const where = threadTs ? "this thread" : "your DM with Kiki";
  const name = `work.file:${value.id}:${channelId}:${threadTs}`;
  return ctx.locks.exclusive(name, async () => {
    if (await readState(ctx, name, z.boolean())) return `That file is in ${where} already.`;
    const file = await fetchFile(ctx, value);
    const filename = showableLine(file.originalFilename ?? "file", 200);
    // Whatever its agent called it, text may hold a secret.
    const bytes = isUtf8(file.bytes) ? Buffer.from(withoutSecrets(file.bytes.toString())) : file.bytes;
    await uploadFile(ctx.slack.api, { channelId, threadTs, filename, bytes });
    await writeState(ctx, name, true);
    return threadTs ? undefined : `${inline(filename)} is in ${where}.`;
  });
}
