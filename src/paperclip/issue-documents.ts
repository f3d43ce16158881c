import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";

const documentSchema = z.object({ body: z.string(), latestRevisionId: z.string() });

type IssueDocument = z.output<typeof documentSchema>;

export function findDocument(
  paperclip: Paperclip,
  issueId: string,
  key: string,
): Promise<IssueDocument | undefined> {
  return unlessMissing(paperclip.get(`/issues/${issueId}/documents/${key}`, documentSchema));
}

/** Starts no run. Paperclip answers 409 unless `base` is the latest revision. */
export async function putDocument(
  paperclip: Paperclip,
  issueId: string,
  { key, title, body, base }: { key: string; title: string; body: string; base?: IssueDocument },
): Promise<void> {
  const document = { title, format: "markdown", body, baseRevisionId: base?.latestRevisionId };
  await paperclip.send("PUT", `/issues/${issueId}/documents/${key}`, document, documentSchema);
}

/** With all its revisions. One that is not there counts as deleted. Paperclip answers 409 for a locked one. */
export async function deleteDocument(paperclip: Paperclip, issueId: string, key: string): Promise<void> {
  await unlessMissing(paperclip.send("DELETE", `/issues/${issueId}/documents/${key}`, {}, z.unknown()));
}
