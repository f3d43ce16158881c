import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, textIfReadable } from "./fields.ts";
import { withoutPrivate } from "./privacy.ts";

const subjectSchema = z.object({
  kind: z.string(),
  id: z.string(),
  title: textIfReadable,
  /** Its page, as a path. */
  href: ifReadable(z.string().regex(/^\/[\w/?=&.%-]{0,500}$/)),
});

const itemSchema = z.object({
  sourceKind: z.string(),
  dedupKey: z.string(),
  subject: subjectSchema,
  relatedIssue: ifReadable(subjectSchema),
  whyNow: textIfReadable,
});

export type AttentionItem = z.output<typeof itemSchema>;

/** What Paperclip thinks needs a person. Each call rebuilds the whole feed, and older releases have none. */
export async function readAttentionFeed(
  paperclip: Paperclip,
  companyId: string,
): Promise<readonly AttentionItem[]> {
  const feedSchema = z.object({ items: z.array(itemSchema) });
  const query = { all: true, includeDismissed: true };
  const feed = await unlessMissing(paperclip.get(`/companies/${companyId}/attention`, feedSchema, query));
  return withoutPrivate(paperclip, companyId, feed?.items ?? [], ({ subject, relatedIssue }) => [
    subject.kind === "issue" && subject.id,
    relatedIssue?.id,
  ]);
}
