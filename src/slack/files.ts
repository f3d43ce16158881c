import { z } from "zod";
import { withDeadline } from "../base/event-loop.ts";
import { isFileHost, type SlackApi } from "./api.ts";
import { isSlackRefusal } from "./error.ts";

export const fileSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  mimetype: z.string().nullish(),
  size: z.number().nullish(),
  mode: z.string().nullish(),
  is_external: z.boolean().nullish(),
  url_private: z.string().nullish(),
});

export type SharedFile = z.output<typeof fileSchema>;

/** `why` completes "It …". */
export type Download = { name: string } & ({ type: string; bytes: Buffer } | { why: string });

const EXTERNAL = "is kept outside Slack";
const NO_ACCESS = "is closed to Kiki, which must be in the channel and have the scope files:read";
const FAILED = "could not be downloaded";
const GONE = ["tombstone", "hidden_by_limit"];

export async function download(api: SlackApi, shared: SharedFile, mostBytes: number): Promise<Download> {
  const file = await lookUp(api, shared);
  const name = file.name ?? `File ${file.id}`;
  const tooLarge = { name, why: `is larger than ${Math.floor(mostBytes / 2 ** 20)} MB` };
  if (GONE.includes(file.mode ?? "")) return { name, why: "is no longer in Slack" };
  if (!file.url_private) return { name, why: NO_ACCESS };
  if (file.is_external) return { name, why: EXTERNAL };
  if ((file.size ?? 0) > mostBytes) return tooLarge;
  try {
    let response = await api.fetchFile(file.url_private);
    const next = response?.headers.get("location");
    if (next && isFileHost(next, api.url)) response = await api.fetchFile(next);
    if (!response) return { name, why: EXTERNAL };
    if (!response.ok) return { name, why: response.status < 404 ? NO_ACCESS : FAILED };
    const bytes = await withDeadline(readAtMost(response, mostBytes), api.fileTimeout);
    if (!bytes) return tooLarge;
    // Slack answers 200 with its sign-in page.
    if (response.headers.get("content-type")?.includes("html") && bytes.length !== file.size)
      return { name, why: NO_ACCESS };
    if (bytes.length === 0) return { name, why: "is empty" };
    return { name, type: file.mimetype ?? "application/octet-stream", bytes };
  } catch {
    return { name, why: FAILED };
  }
}

/** Undefined if the body is longer. */
async function readAtMost({ body }: Response, mostBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > mostBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** In a channel that is shared with another organisation, a message holds only a file's id. */
async function lookUp(api: SlackApi, file: SharedFile): Promise<SharedFile> {
  if (file.url_private || GONE.includes(file.mode ?? "")) return file;
  try {
    return (await api.call("files.info", { file: file.id }, z.object({ file: fileSchema }))).file;
  } catch (error) {
    if (isSlackRefusal(error)) return file;
    throw error;
  }
}
