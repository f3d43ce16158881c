import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { orNull } from "./fields.ts";
import { OPEN_STATUSES, walkIssues } from "./issues.ts";

const assigneeSchema = z.object({ assigneeAgentId: orNull(z.string()) });

/** The number of unfinished issues outside the backlog, by agent id. */
export async function countOpenIssues(paperclip: Paperclip, companyId: string): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  const filter = { status: OPEN_STATUSES.join() };
  for await (const page of walkIssues(paperclip, companyId, filter, assigneeSchema)) {
    for (const { assigneeAgentId: id } of page) if (id) counts.set(id, (counts.get(id) ?? 0) + 1);
  }
  return counts;
}
