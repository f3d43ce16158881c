import { z } from "zod";
import { boardEntriesBetween } from "../../db/board.ts";
import { nextTurn } from "../base/event-loop.ts";
import type { CompanyContext } from "../context.ts";
import { unlessMissing } from "../paperclip/error.ts";
import { orNull } from "../paperclip/fields.ts";
import { getIssue } from "../paperclip/issues.ts";

// Which project each issue is in. It follows the stored board, closed issues too, so a move shows with the next poll.

const knownSchema = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string().catch(""),
  projectId: orNull(z.string()),
  assigneeAgentId: orNull(z.string()),
});

export type KnownIssue = z.output<typeof knownSchema> & { isOpen?: boolean };

export interface KnownIssues {
  /** Each by its id and by its identifier. Null for what Paperclip does not have. */
  byName: Map<string, KnownIssue | null>;
  position: number;
}

const BATCH = 100;

export async function knownIssues(ctx: CompanyContext): Promise<KnownIssues["byName"]> {
  ctx.memory.knownIssues ??= { byName: new Map(), position: 0 };
  const known = ctx.memory.knownIssues;
  for (;;) {
    const entries = await boardEntriesBetween(ctx, known.position, Number.MAX_SAFE_INTEGER, BATCH);
    // Another caller may have got further meanwhile.
    for (const { issue, leftAt, position } of entries.filter(({ position }) => position > known.position)) {
      const { data } = knownSchema.safeParse(issue);
      if (data) remember(known.byName, { ...data, isOpen: !leftAt });
      known.position = position;
    }
    if (entries.length < BATCH) return known.byName;
    await nextTurn();
  }
}

/** By id or identifier. Paperclip is asked once about one that the board has never had. */
export async function findKnown(
  ctx: CompanyContext,
  byName: KnownIssues["byName"],
  name: string,
): Promise<KnownIssue | undefined> {
  if (!byName.has(name)) {
    const issue = await unlessMissing(getIssue(ctx.paperclip, name, knownSchema));
    if (issue && !byName.has(issue.id)) remember(byName, issue);
    if (!byName.has(name)) byName.set(name, issue ? (byName.get(issue.id) ?? null) : null);
  }
  return byName.get(name) ?? undefined;
}

function remember(byName: KnownIssues["byName"], issue: KnownIssue): void {
  byName.set(issue.id, issue).set(issue.identifier, issue);
}
