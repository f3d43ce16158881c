import type { CompanyContext } from "../context.ts";
import { ruleCard } from "../directives/rules/card.ts";
import { rulesWaitingFor } from "../directives/rules/rule.ts";
import { noticeBlocks, standingNotices } from "../notices/notices.ts";
import { proposalBlocks, proposalOverview } from "../proposals/overview.ts";
import { readAccount, rootsOf } from "../reaper/account.ts";
import { entryLine } from "../reaper/messages.ts";
import * as access from "../slack/access.ts";
import { type Block, context, section } from "../slack/blocks.ts";

/** Things of one kind that wait for this person, each as its blocks. */
export interface Need {
  title: string;
  items: Block[][];
  /** Where to find those that do not fit. */
  rest: string;
}

/** Only what this person may act on. Anyone may answer an agent in Paperclip. */
export async function needsOf(ctx: CompanyContext, userId: string): Promise<Need[]> {
  const [mayChange, mayDecide] = await Promise.all([
    access.mayChange(ctx, userId),
    access.mayDecide(ctx, userId),
  ]);
  const { open, unassigned } = await proposalOverview(ctx);
  const stalls = await standingNotices(ctx, { kind: "stall", userId });
  const needs: Need[] = [
    {
      title: "Escalations",
      items: await Promise.all(stalls.map((notice) => noticeBlocks(ctx, notice, userId))),
      rest: "`/kiki status` lists every stall.",
    },
    {
      title: "Waiting on you",
      items: rootsOf(await readAccount(ctx), "waiting").map((entry) => [section(entryLine(ctx, entry))]),
      rest: "`/kiki status` lists them all.",
    },
    {
      title: "Proposals to decide",
      items: mayDecide ? open.map((proposal) => proposalBlocks(ctx, proposal)) : [],
      rest: "`/kiki proposals` lists them all.",
    },
    {
      title: "Approved, not assigned",
      items: mayChange ? unassigned.map((proposal) => proposalBlocks(ctx, proposal)) : [],
      rest: "`/kiki proposals` lists them all.",
    },
    {
      title: "Rules to adopt or dismiss",
      items: (await rulesWaitingFor(ctx, userId)).map((rule) => ruleCard(ctx, rule).blocks),
      rest: "Each has a card of its own.",
    },
  ];
  return needs.filter(({ items }) => items.length > 0);
}

/** At most `room` blocks. The kinds take turns, so that a flood of one hides no other. */
export function needBlocks(needs: Need[], room: number): Block[] {
  const shares = needs.map((need) => ({ ...need, shown: [] as Block[][] }));
  let left = room - 2 * needs.length;
  for (let grew = true; grew; ) {
    grew = false;
    for (const { items, shown } of shares) {
      const next = items[shown.length];
      if (!next || next.length > left) continue;
      shown.push(next);
      left -= next.length;
      grew = true;
    }
  }
  return shares.flatMap(({ title, items, shown, rest }) => [
    section(`*${title} (${items.length})*`),
    ...shown.flat(),
    ...(shown.length < items.length ? [context(`And ${items.length - shown.length} more. ${rest}`)] : []),
  ]);
}
