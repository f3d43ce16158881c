import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { watchesFailing } from "../../db/reaper/watches.ts";
import { plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { issueLink } from "../slack/issue-link.ts";
import { closeWithLeads, tellLeads } from "../slack/outbox.ts";
import { inline } from "../slack/text.ts";

const STATE = "reaper-unreadable";
const FAILURES_BEFORE_TELLING = 5;
const MOST_LINES = 10;

/** The issues that keep failing while the rest of Paperclip answers. Empty if there are none. */
export async function unreadableLines(ctx: CompanyContext): Promise<string[]> {
  const failing = await watchesFailing(ctx, FAILURES_BEFORE_TELLING);
  if (failing.length === 0) return [];
  return [
    `*Kiki keeps failing to read ${plural(failing.length, "issue")}, so a stall there would go unseen*`,
    ...failing
      .slice(0, MOST_LINES)
      .map(({ identifier, failure }) => `${issueLink(ctx, identifier)}: ${inline(failure ?? "")}`),
  ];
}

/** One DM for as long as there are any. */
export async function tellOfUnreadable(ctx: CompanyContext): Promise<void> {
  const lines = await unreadableLines(ctx);
  const open = await readState(ctx, STATE, z.string().nullable());
  if (lines.length > 0) {
    const key = open ?? `unreadable:${Number(ctx.now())}`;
    if (!open) await writeState(ctx, STATE, key);
    await tellLeads(ctx, key, lines.join("\n"));
  } else if (open) {
    await closeWithLeads(ctx, open, "Kiki could not read some issues for a while, and now can again.");
    await writeState(ctx, STATE, null);
  }
}
