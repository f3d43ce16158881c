import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { elapsed } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type Notice, raiseNotice, resolveNotice } from "../notices/notices.ts";
import { type AttentionItem, readAttentionFeed } from "../paperclip/attention.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { linkButton, section } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline, quoted } from "../slack/text.ts";
import { replyButton } from "../steering/controls.ts";
import { type AccountEntry, readAccount } from "./account.ts";

// Paperclip keeps its own list of what needs a person. A later release may put states on it that Kiki
// does not know, so now and then the two are compared.

const STATE = "reaper-feed";
const PREFIX = "unknown:";
const UNREADABLE = "trouble:attention-feed";

const stateSchema = z.object({
  at: z.coerce.date(),
  unexplained: z.array(z.string()),
  failed: z.boolean().default(false),
});

/** Kiki reads these states itself and in more detail, so for them the feed only says where to look. */
const KNOWN_KINDS = [
  "agent_error_alert",
  "approval",
  "blocker_attention",
  "budget_alert",
  "failed_run",
  "issue_thread_interaction",
  "recovery_action",
  "review",
];

export async function compareWithFeed(ctx: CompanyContext): Promise<void> {
  const now = ctx.now();
  const last = await readState(ctx, STATE, stateSchema);
  if (last && elapsed(last.at, now) < ctx.company.reaper.silentAfter) return;
  // A first start has enough to read.
  if (!last) return writeState(ctx, STATE, { at: now, unexplained: [] });
  const items = await readAttentionFeed(ctx.paperclip, ctx.company.id).catch(async (error) => {
    if (!(error instanceof PaperclipError)) throw error;
    await writeState(ctx, STATE, { ...last, at: now, failed: true });
    if (last.failed) await raiseNotice(ctx, unreadableFeed(error, now));
  });
  if (!items) return;
  await resolveNotice(ctx, UNREADABLE, "Kiki can read Paperclip's list of what needs attention again.");
  const { entries, notices } = await readAccount(ctx);
  const byId = new Map(entries.map((entry) => [entry.issue.id, entry]));
  const entryOf = ({ subject, relatedIssue }: AttentionItem): AccountEntry | undefined =>
    byId.get(subject.id) ?? byId.get(relatedIssue?.id ?? "");

  const thoughtMoving = items
    .flatMap((item) => entryOf(item) ?? [])
    .filter(({ standing }) => standing === "moving");
  await makeDue(
    ctx,
    thoughtMoving.map(({ root }) => root.id),
    now,
  );

  const others = notices.filter(({ key }) => !key.startsWith(PREFIX));
  const unexplained = items.filter((item) => {
    const entry = entryOf(item);
    const isTold = others.some(
      ({ key, issueIds }) => key.includes(item.subject.id) || issueIds.includes(entry?.issue.id ?? ""),
    );
    return !KNOWN_KINDS.includes(item.sourceKind) && !isTold && entry?.standing !== "aside";
  });
  const keys = unexplained.map(keyOf);
  // What is new may be about to get a notice of its own.
  for (const item of unexplained.filter((one) => last.unexplained.includes(keyOf(one))))
    await raiseNotice(ctx, unknownNotice(ctx, item, entryOf(item)));
  for (const { key } of notices.filter((notice) => !others.includes(notice) && !keys.includes(notice.key))) {
    const isListed = items.some((item) => keyOf(item) === key);
    await resolveNotice(
      ctx,
      key,
      isListed ? "This is set aside, or has another message now." : "Paperclip no longer asks for this.",
    );
  }
  await writeState(ctx, STATE, { at: now, unexplained: keys });
}

function unreadableFeed({ reason }: PaperclipError, since: Date): Notice {
  const words = `Kiki still watches every issue, but would miss a kind of trouble that it does not know. Paperclip says: ${inline(reason, 300)}`;
  const headline = "Kiki cannot read Paperclip's list of what needs attention";
  return {
    key: UNREADABLE,
    kind: "trouble",
    audience: "leads",
    priority: "low",
    since,
    headline,
    blocks: [section(words)],
  };
}

function keyOf({ dedupKey }: AttentionItem): string {
  return PREFIX + fingerprint(dedupKey);
}

function unknownNotice(ctx: CompanyContext, item: AttentionItem, entry: AccountEntry | undefined): Notice {
  const issue = entry?.issue;
  const title = item.subject.title ?? item.sourceKind;
  const where = issue ? ` on ${issueLink(ctx, issue.identifier)}` : "";
  const words = `Paperclip wants a person for something${where} that Kiki does not know (${inline(item.sourceKind, 60)}), so open it there. Paperclip says:`;
  return {
    ...{ key: keyOf(item), kind: "stall", audience: "leads", priority: "medium", since: ctx.now() },
    issueIds: issue ? [issue.id] : [],
    headline: `${inline(title, 100)}: it needs a look in Paperclip`,
    blocks: [section(`${words}\n${quoted(item.whyNow ?? title, 600)}`)],
    buttons: [
      linkButton("Open in Paperclip", ctx.paperclip.publicUrl + (item.subject.href ?? "")),
      ...(issue ? [replyButton.button(ctx.company.id, "Reply…", { issueId: issue.id })] : []),
    ],
  };
}
