import { createHash } from "node:crypto";
import { z } from "zod";
import type { Paperclip } from "./client.ts";

/** Paperclip's default. */
export const LARGEST_UPLOAD = 10 * 2 ** 20;
/** What one comment can name. */
export const MOST_UPLOADS = 20;

export interface Upload {
  name: string;
  type: string;
  bytes: Buffer;
}

const uploadedSchema = z.object({
  id: z.string(),
  sha256: z.string().catch(""),
  issueCommentId: z.string().nullish(),
});

/** Starts no run. Paperclip takes no key for an upload, so the same bytes count as the same file. */
export async function uploadOnce(
  paperclip: Paperclip,
  { companyId, issueId }: { companyId: string; issueId: string },
  { name, type, bytes }: Upload,
): Promise<z.output<typeof uploadedSchema>> {
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const attached = await paperclip.get(`/issues/${issueId}/attachments`, z.array(uploadedSchema));
  const form = new FormData();
  form.set("file", new File([new Uint8Array(bytes)], name, { type }));
  return (
    attached.find((file) => file.sha256 === sha256) ??
    paperclip.send("POST", `/companies/${companyId}/issues/${issueId}/attachments`, form, uploadedSchema)
  );
}
