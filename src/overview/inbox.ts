import { groupsToldTo, listNeedingPerson, type NoticeRow } from "../../db/notices.ts";
import type { ListedProposal } from "../../db/proposal-lists.ts";
import { andList, plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { ruleCard } from "../directives/rules/card.ts";
import { rulesWaitingFor } from "../directives/rules/rule.ts";
import {
  audienceOf,
  mayPress,
  membersOf,
  onlyHears,
  peopleFor,
  presentFor,
  type Reader,
  readerOf,
  readTeam,
  type Team,
} from "../notices/audience.ts";
import { firstLine, someOf, standingBlocks } from "../notices/messages.ts";
import { asksNothing, byUrgency, isTaken } from "../notices/plan.ts";
import type { Belonging } from "../projects/belonging.ts";
import { isListed } from "../projects/sight.ts";
import { proposalBlocks, proposalOverview } from "../proposals/overview.ts";
import type { Account } from "../reaper/account.ts";
import { readPause } from "../reaper/pause.ts";
import { mayChange, mayDecide } from "../slack/access.ts";
import { type Block, sections } from "../slack/blocks.ts";
import { accessOf } from "../slack/controls.ts";
import { fitted } from "../slack/fit.ts";
import type { Part } from "./pages.ts";

/** What waits for people, as one person sees it. */
export interface Inbox {
  /** "3 things need you, and 1 proposal to decide". Undefined if nothing waits for them. */
  summary?: string;
  /** What they can act on now, most urgent first. */
  waiting: Part[];
  /** Theirs too, but someone has taken it, or Kiki is trying it again. */
  handled: Part;
  others: Part;
  /** The key of one of their notices, which lets them press buttons where they have no other right. */
  ownKey?: string;
  /** The projects that their own notices are about. */
  belonging: Belonging;
}

interface SeenNotice {
  row: NoticeRow;
  reader: Reader;
}

const DIVIDER: Block = { type: "divider" };

/** Asks Paperclip nothing, and the database the same few times however much waits. */
export async function readInbox(ctx: CompanyContext, userId: string, account: Account): Promise<Inbox> {
  const team = await readTeam(ctx);
  const told = await groupsToldTo(ctx, userId);
  const notices = (await listNeedingPerson(ctx))
    .sort(byUrgency)
    .map((row) => ({ row, reader: readerOf(team, audienceOf(row), userId, told.has(row.groupKey)) }));
  const withButtons = ({ row, reader }: SeenNotice): Block[] => [
    ...(fitted({ text: "", blocks: standingBlocks(ctx, row, team, reader) }).blocks as Block[]),
    DIVIDER,
  ];

  const isHandled = handledTest(ctx, account, (await readPause(ctx)) !== undefined);
  const isOwn = ({ row, reader }: SeenNotice): boolean =>
    reader.role !== undefined && !onlyHears(audienceOf(row), reader);
  const own = notices.filter(isOwn);
  const needed = own.filter(({ row }) => !isHandled(row));
  const handled = own.filter(({ row }) => isHandled(row));
  const others = notices.filter(
    (notice) => !isOwn(notice) && (notice.reader.role || isListed(ctx, notice.row.content.belonging)),
  );
  // A lead may answer a question that is meant for the approvers.
  const canHelp = ({ row, reader }: SeenNotice): boolean =>
    (row.content.buttons as { action_id?: string }[])
      .map(accessOf)
      .some((access) => access !== "read" && mayPress(team, audienceOf(row), reader, access));

  const { open, unassigned } = await proposalOverview(ctx);
  const decide = await shareOut(ctx, team, userId, open, "decide");
  const assign = await shareOut(ctx, team, userId, unassigned, "assign");
  const [toDecide, toAssign] = [decide.own, assign.own];
  const rules = await rulesWaitingFor(ctx, userId);
  const otherLines = [
    ...others
      .filter((notice) => !canHelp(notice))
      .map(({ row }) => `${firstLine(ctx, row)} · ${askLine(team, row)}`),
    ...decide.lines,
    ...assign.lines,
  ];

  const counts = [
    needed.length > 0 && `${plural(needed.length, "thing")} to act on`,
    toDecide.length > 0 && `${plural(toDecide.length, "proposal")} to decide`,
    toAssign.length > 0 && `${plural(toAssign.length, "proposal")} to assign`,
    rules.length > 0 && `${plural(rules.length, "rule")} to adopt or dismiss`,
  ].filter((count) => count !== false);
  return {
    summary: counts.length > 0 ? `You have ${andList(counts)}.` : undefined,
    waiting: [
      counted("Needs you", needed.map(withButtons)),
      counted(
        "Proposals to decide",
        toDecide.map((proposal) => proposalBlocks(ctx, proposal)),
      ),
      counted(
        "Approved, not assigned",
        toAssign.map((proposal) => proposalBlocks(ctx, proposal)),
      ),
      counted(
        "Rules to adopt or dismiss",
        rules.map((rule) => [...ruleCard(ctx, rule).blocks, DIVIDER]),
      ),
    ],
    handled: counted("Being handled", handled.map(withButtons)),
    others: {
      title: "Waiting for others",
      items: [...others.filter(canHelp).map(withButtons), ...sections(otherLines).map((block) => [block])],
    },
    ownKey: own[0]?.row.key,
    belonging: notices.flatMap(({ row, reader }) => (reader.role && row.content.belonging) || []),
  };
}

/** The proposals that this person can take further, and lines on who can take the others. */
async function shareOut(
  ctx: CompanyContext,
  team: Team,
  userId: string,
  proposals: ListedProposal[],
  step: "decide" | "assign",
): Promise<{ own: ListedProposal[]; lines: string[] }> {
  const theirs = new Set<string | null>();
  for (const projectId of new Set(proposals.map((one) => one.projectId)))
    if (await (step === "decide" ? mayDecide : mayChange)(ctx, userId, { projectId })) theirs.add(projectId);
  const counts = new Map<string, number>();
  for (const { projectId } of proposals.filter((one) => !theirs.has(one.projectId))) {
    const people = someOf(
      presentFor(team, peopleFor(team, projectId, step === "decide" ? "approvers" : "leads")),
    );
    counts.set(people, 1 + (counts.get(people) ?? 0));
  }
  return {
    own: proposals.filter(({ projectId }) => theirs.has(projectId)),
    lines: [...counts].map(([people, count]) => `${plural(count, "proposal")} to ${step} · ask ${people}`),
  };
}

/** Kiki is trying its issues again, or someone has taken it and their remedy has not failed. */
function handledTest(
  ctx: CompanyContext,
  { entries }: Account,
  isPaused: boolean,
): (notice: NoticeRow) => boolean {
  const now = ctx.now();
  const stalls = new Map(
    entries.map(({ issue, root, reading }) => [issue.id, issue === root ? reading?.open : undefined]),
  );
  return (notice) => {
    const own = notice.issueIds.map((id) => stalls.get(id));
    // After a provider's reset, the others wait for the one that is tried first.
    const isRetried =
      notice.kind === "stall" &&
      !isPaused &&
      own.some((stall) => stall && !stall.isCurrent) &&
      own.every((stall) => stall && (!stall.isCurrent || (stall.tryAt && stall.tryAt <= now)));
    const hasFailed = own.some((stall) => stall?.isCurrent && stall.told?.isRepeat);
    const isAnswered = notice.kind !== "stall" && asksNothing(notice);
    return isRetried || isAnswered || (isTaken(notice, ctx.company.notices, now) && !hasFailed);
  };
}

function askLine(team: Team, notice: NoticeRow): string {
  return `ask ${someOf(notice.takenBy ? [notice.takenBy] : presentFor(team, membersOf(team, audienceOf(notice))))}`;
}

function counted(title: string, items: Block[][]): Part {
  return { title: `${title} (${items.length})`, items };
}
