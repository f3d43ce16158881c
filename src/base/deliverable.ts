import { z } from "zod";

export const deliverableSchema = z.object({
  /** Such as `pull_request`, `commit`, `document` or `file`. */
  type: z.string(),
  title: z.string(),
  /** As the agent wrote it. */
  status: z.string().nullish(),
  url: z.string().nullish(),
  /** Of a pull request. */
  merge: z
    .object({ state: z.enum(["open", "merged", "closed"]), says: z.enum(["github", "agent"]) })
    .optional(),
  /** Where a document or file can be read. A document's id is its key. */
  content: z
    .object({ issueId: z.string(), id: z.string(), is: z.enum(["document", "text", "binary"]) })
    .optional(),
});

/** Something that the work on an issue has left behind. */
export type Deliverable = z.output<typeof deliverableSchema>;
