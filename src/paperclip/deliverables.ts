import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { textIfReadable } from "./fields.ts";

// What the work on an issue has left behind, and what it cost. Older releases lack some of these routes.

export interface Deliverable {
  /** Such as `pull_request`, `commit` or `document`. */
  type: string;
  title: string;
  status?: string | null;
  url?: string | null;
}

const productsSchema = z.array(
  z.object({ type: z.string(), title: z.string(), status: textIfReadable, url: textIfReadable }),
);
const documentsSchema = z.array(z.object({ key: z.string(), title: textIfReadable }));
const attachmentsSchema = z.array(z.object({ originalFilename: textIfReadable }));
const costSchema = z.object({ costCents: z.number(), issueCount: z.number() });

/** Notes about the work, by Paperclip and by Kiki. */
const NOT_DELIVERED = ["continuation-summary", "pipeline-case-body", "kiki"];

/** Work products first, then the documents and attachments that none of them names. */
export async function listDeliverables(paperclip: Paperclip, issueId: string): Promise<Deliverable[]> {
  const [products = [], documents = [], attachments = []] = await Promise.all([
    unlessMissing(paperclip.get(`/issues/${issueId}/work-products`, productsSchema)),
    unlessMissing(paperclip.get(`/issues/${issueId}/documents`, documentsSchema)),
    unlessMissing(paperclip.get(`/issues/${issueId}/attachments`, attachmentsSchema)),
  ]);
  const others = [
    ...documents
      .filter(({ key }) => !NOT_DELIVERED.includes(key))
      .map(({ key, title }) => ({ type: "document", title: title ?? key })),
    ...attachments.map(({ originalFilename }) => ({ type: "file", title: originalFilename ?? "unnamed" })),
  ];
  return [...products, ...others.filter(({ title }) => !products.some((product) => product.title === title))];
}

/** Of the issue with all its subtasks. Its count of runs is left out: that includes any that touched them. */
export function readTreeCost(
  paperclip: Paperclip,
  issueId: string,
): Promise<z.output<typeof costSchema> | undefined> {
  return unlessMissing(paperclip.get(`/issues/${issueId}/cost-summary`, costSchema));
}
