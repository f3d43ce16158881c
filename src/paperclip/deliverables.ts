import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Deliverable } from "../base/deliverable.ts";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, textIfReadable } from "./fields.ts";

// What the work on an issue has left behind. Older releases lack some of these routes.

const productsSchema = z.array(
  z.object({
    id: z.string(),
    type: z.string(),
    title: z.string(),
    status: textIfReadable,
    url: textIfReadable,
    metadata: ifReadable(z.record(z.string(), z.unknown())),
    updatedAt: textIfReadable,
  }),
);
const documentsSchema = z.array(
  z.object({
    key: z.string(),
    title: textIfReadable,
    createdByAgentId: textIfReadable,
    updatedByAgentId: textIfReadable,
  }),
);
const attachmentsSchema = z.array(
  z.object({
    id: z.string(),
    originalFilename: textIfReadable,
    createdByAgentId: textIfReadable,
    contentType: textIfReadable,
    byteSize: ifReadable(z.number()),
  }),
);

type Product = z.output<typeof productsSchema>[number];
export type Attachment = z.output<typeof attachmentsSchema>[number];

/** Notes about the work, by Paperclip and by Kiki, and the Slack thread that it came with. */
const NOT_DELIVERED = /^(continuation-summary|pipeline-case-body|kiki|slack-.*)$/;

export async function listAttachments(paperclip: Paperclip, issueId: string): Promise<Attachment[]> {
  return (await unlessMissing(paperclip.get(`/issues/${issueId}/attachments`, attachmentsSchema))) ?? [];
}

export function downloadAttachment(paperclip: Paperclip, id: string): Promise<Buffer> {
  return paperclip.download(`/attachments/${encodeURIComponent(id)}/content`);
}

/** Work products first, then documents and agents' files. Paperclip asks GitHub about each pull request. */
export async function listDeliverables(paperclip: Paperclip, issueId: string): Promise<Deliverable[]> {
  const path = `/issues/${issueId}/work-products`;
  const [products = [], documents = [], attachments] = await Promise.all([
    unlessMissing(paperclip.get(path, productsSchema)),
    unlessMissing(paperclip.get(`/issues/${issueId}/documents`, documentsSchema)),
    listAttachments(paperclip, issueId),
  ]);
  const refreshed = products.some(({ type }) => type === "pull_request")
    ? await paperclip.get(path, productsSchema, { refreshPullRequests: true })
    : [];
  // A person's document or file is what the work began with.
  const readable: Deliverable[] = [
    ...documents
      .filter((one) => (one.createdByAgentId ?? one.updatedByAgentId) && !NOT_DELIVERED.test(one.key))
      .map(({ key, title }) => ({
        type: "document",
        title: title ?? key,
        content: { issueId, id: key, is: "document" as const },
      })),
    ...attachments
      .filter(({ createdByAgentId }) => createdByAgentId)
      .map(({ id, originalFilename, contentType }) => ({
        type: "file",
        title: originalFilename ?? "unnamed",
        content: {
          issueId,
          id,
          is: /^text\/|json/.test(contentType ?? "") ? ("text" as const) : ("binary" as const),
        },
      })),
  ];
  const others = products
    .filter(({ type, title }) => type === "pull_request" || !readable.some((one) => one.title === title))
    .map((product): Deliverable => {
      const { id, type, title, status, url } = product;
      const fresh = refreshed.find((one) => one.id === id);
      return { type, title, status, url, ...(type === "pull_request" && { merge: mergeOf(product, fresh) }) };
    });
  return [...others, ...readable];
}

/** A look-up that fails returns the agent's own metadata, so only what differs from that is GitHub's. */
function mergeOf(stored: Product, fresh: Product | undefined): Deliverable["merge"] {
  const isGitHubs =
    fresh !== undefined &&
    fresh.updatedAt === stored.updatedAt &&
    !isDeepStrictEqual(fresh.metadata, stored.metadata);
  const words = isGitHubs ? [fresh.metadata?.state] : [stored.status, stored.metadata?.state];
  const state = (["merged", "closed"] as const).find((one) => words.includes(one)) ?? "open";
  return { state, says: isGitHubs ? "github" : "agent" };
}
