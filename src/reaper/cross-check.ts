import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { makeDue } from "../../db/reaper/watches.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { elapsed } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { type Notice, raiseNotice, resolveNotice } from "../notices/notices.ts";
import { type AttentionItem, readAttentionFeed } from "../paperclip/attention.ts";
import { linkButton, section } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline, quoted } from "../slack/text.ts";
import { type AccountEntry, readAccount } from "./account.ts";
import { replyButton } from "./controls.ts";

// Paperclip keeps its own list of what needs a person. A later release may put states on it that Kiki
// does not know, so now and then the two are compared.

const STATE = "reaper-feed";
const PREFIX = "unknown:";

const stateSchema = z.object({ at: z.coerce.date(), unexplained: z.array(z.string()) });

/** Kiki reads these states itself and in more detail, so for them the feed only says where to look. */
const KNOWN_KINDS = [
  "agent_error_alert",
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
  // Saved first, so that a feed that fails is not built again at every sweep. A first start has enough to read.
  await writeState(ctx, STATE, { at: now, unexplained: last?.unexplained ?? [] });
  if (!last) return;
  const items = await readAttentionFeed(ctx.paperclip, ctx.company.id);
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

function keyOf({ dedupKey }: AttentionItem): string {
  return PREFIX + fingerprint(dedupKey);
}

function unknownNotice(ctx: CompanyContext, item: AttentionItem, entry: AccountEntry | undefined): Notice {
  const { id, issuePrefix } = ctx.company;
  const issue = entry?.issue;
  const title = withoutSecrets(item.subject.title ?? item.sourceKind);
  const where = issue ? ` on ${issueLink(ctx, issue.identifier)}` : "";
  const words = `Paperclip wants a person for something${where} that Kiki does not know (${inline(item.sourceKind, 60)}), so open it there. Paperclip says:`;
  return {
    ...{ key: keyOf(item), kind: "stall", audience: "leads", priority: "medium", since: ctx.now() },
    issueIds: issue ? [issue.id] : [],
    headline: `${inline(title, 100)}: it needs a look in Paperclip`,
    blocks: [section(`${words}\n${quoted(withoutSecrets(item.whyNow ?? title), 600)}`)],
    buttons: [
      linkButton("Open in Paperclip", `${ctx.paperclip.publicUrl}/${encodeURIComponent(issuePrefix)}/inbox`),
      ...(issue ? [replyButton.button(id, "Reply…", { issueId: issue.id })] : []),
    ],
  };
}
