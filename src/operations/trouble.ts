import type { CompanyContext } from "../context.ts";
import { type Notice, raiseNotice, resolveNotice, type StandingNotice } from "../notices/notices.ts";
import { sections } from "../slack/blocks.ts";

/** A trouble of Kiki's own, in mrkdwn. */
export interface Trouble extends Pick<Notice, "priority" | "headline" | "news" | "issueIds"> {
  /** What it means, and what to do. */
  paragraphs: string[];
  since?: Date;
}

/** What one check found about one root cause. */
export interface CheckResult {
  key: string;
  /** Absent when all is well. */
  trouble?: Trouble;
  /** How its notice ends. */
  over: string;
  /** Whether those who were told of it get its end as a new DM. */
  announce?: true;
}

/** Raises or resolves the result's notice. `standing` are the company's notices of trouble. */
export async function reportResult(
  ctx: CompanyContext,
  standing: StandingNotice[],
  { key, trouble, over, announce }: CheckResult,
): Promise<void> {
  const open = standing.find((notice) => notice.key === key);
  if (!trouble) {
    if (open) await resolveNotice(ctx, open.key, over, { announce });
    return;
  }
  const { paragraphs, since = open?.since ?? ctx.now(), ...words } = trouble;
  await raiseNotice(ctx, {
    key,
    kind: "trouble",
    audience: "leads",
    since,
    blocks: sections(paragraphs),
    ...words,
  });
}

/** Such a trouble keeps Kiki from its work. A lesser one is a warning. */
export function isSerious({ priority }: Pick<Notice, "priority">): boolean {
  return priority === "critical" || priority === "high";
}
