import { z } from "zod";
import { errorText } from "../base/errors.ts";
import { MINUTE } from "../base/time.ts";
import type { SlackApi } from "./api.ts";
import { SlackError } from "./error.ts";

const ticketSchema = z.object({ upload_url: z.url(), file_id: z.string() });

/** The address that Slack gives for the bytes needs no token, and gets none. */
export async function uploadFile(
  api: SlackApi,
  {
    channelId,
    threadTs,
    filename,
    bytes,
  }: { channelId: string; threadTs?: string; filename: string; bytes: Buffer },
): Promise<void> {
  const ticket = await api.call(
    "files.getUploadURLExternal",
    { filename, length: bytes.length },
    ticketSchema,
  );
  const request = { method: "POST", body: new Uint8Array(bytes), signal: AbortSignal.timeout(MINUTE) };
  const { ok, status } = await fetch(ticket.upload_url, request).catch((error) => {
    throw new SlackError("upload", errorText(error), "not_sent");
  });
  if (!ok) throw new SlackError("upload", `HTTP ${status}`, "not_sent");
  const files = [{ id: ticket.file_id, title: filename }];
  await api.call(
    "files.completeUploadExternal",
    { files, channel_id: channelId, thread_ts: threadTs },
    z.unknown(),
  );
}
