import type { Company } from "../sandbox/paperclip/company.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { controlsIn } from "../sandbox/slack/block-kit.ts";
import { type Message, shownText } from "../sandbox/slack/index.ts";
import { HEALTHY, ISSUE_FAULTS, SHARED_FAULTS } from "./scenario.ts";
import { OPEN, type Work, type World } from "./world.ts";

// The judge reads Paperclip and Slack, and knows what was planted. It never opens Kiki's database.

/** An issue, with what Paperclip shows around it. */
export interface Seen {
  id: string;
  identifier: string;
  status: string;
  parentId: string | null;
  blockerIds: string[];
  /** A run is under way and does not hang, or a retry has a time. */
  isMoving: boolean;
}

export interface RootCause {
  name: string;
  issues: Work[];
  /** Words of which a notice about it has one. */
  signs: string[];
}

export function rootCauses({ work, scenario }: World): RootCause[] {
  const identifiers = (issues: Work[]) =>
    issues.flatMap((one) => [one, ...one.props]).map(({ identifier }) => identifier);
  const own = work
    .filter(({ fate }) => ISSUE_FAULTS.some((fault) => fault === fate))
    .map((one) => ({ name: `${one.fate} on ${one.identifier}`, issues: [one], signs: identifiers([one]) }));
  const shared = SHARED_FAULTS.map((name) => {
    const issues = work.filter(({ fate }) => fate === name);
    const project = name === "budget" ? scenario.projects.slice(-1) : [];
    return { name, issues, signs: [...identifiers(issues), ...project] };
  });
  return [...own, ...shared.filter(({ issues }) => issues.length > 0)];
}

export function names(words: string, signs: string[]): boolean {
  return signs.some((sign) => new RegExp(`\\b${sign}\\b`).test(words));
}

/** A fault that a nudge or Paperclip cured without a word to anyone is not among them. */
export function needingAPerson(causes: RootCause[], board: Seen[], told: string[]): RootCause[] {
  return causes.filter(
    ({ issues, signs }) =>
      issues.some(({ id }) => board.some((open) => open.id === id)) ||
      told.some((words) => names(words, signs)),
  );
}

function hasButtons({ blocks = [] }: Pick<Message, "blocks">): boolean {
  return blocks.some((block) => controlsIn(block).length > 0);
}

/** The words of the DMs that still ask for something. App Home also lists what is no notice, so it does not count. */
export function standingNotices(dms: Message[]): string[] {
  return dms.filter(hasButtons).map((dm) => shownText(dm));
}

export async function readBoard({ company, work }: World): Promise<Seen[]> {
  const issues = await company.issues({ status: OPEN });
  const board: Seen[] = [];
  for (const { id, identifier, status, parentId } of issues) {
    const { blockedBy, scheduledRetry } = await company.issue(id);
    const fate = work.find((one) => one.id === id)?.fate;
    const isRunning = (await company.runs(id)).some((run) => run.status === "running");
    board.push({
      id,
      identifier,
      status,
      parentId,
      blockerIds: blockedBy
        .filter((blocker: Json) => blocker.status !== "done")
        .map((blocker: Json) => blocker.id),
      isMoving:
        (isRunning && fate !== "hang" && fate !== "loop") || (Boolean(scheduledRetry) && fate === "quota"),
    });
  }
  return board;
}

/** The open issues that are neither moving, nor in a notice, nor behind one that is. Nobody sets any aside. */
export function unseen(board: Seen[], notices: string[], causes: RootCause[]): string[] {
  const isNoticed = ({ id, identifier }: Seen) => {
    const signs = causes.find(({ issues }) => issues.some((one) => one.id === id))?.signs ?? [identifier];
    return notices.some((words) => names(words, signs));
  };
  const covered = new Set(board.filter((issue) => issue.isMoving || isNoticed(issue)).map(({ id }) => id));
  for (let size = 0; size < covered.size; ) {
    size = covered.size;
    for (const { id, blockerIds, parentId } of board) {
      if (blockerIds.some((blockerId) => covered.has(blockerId))) covered.add(id);
      if (covered.has(id) && parentId) covered.add(parentId);
    }
  }
  return board.filter(({ id }) => !covered.has(id)).map(({ identifier }) => identifier);
}

/** Work whose run the lead cut short by pausing its agent is healthy no longer. */
export async function neverPaused(company: Company, work: Work[]): Promise<Work[]> {
  const runs = await company.request<Json[]>("GET", `/companies/${company.id}/heartbeat-runs?limit=1000`);
  const cut = runs.filter(({ errorCode }) => errorCode === "agent_paused");
  return work.filter(({ id }) => !cut.some(({ contextSnapshot }) => contextSnapshot.issueId === id));
}

/** Notices that lead with an issue which has no fault. Such an issue may wait behind one. */
export function aboutHealthyWork(notices: string[], work: Work[], causes: RootCause[]): string[] {
  const sound = work.filter(({ fate }) => fate === "wait" || HEALTHY.some((healthy) => healthy === fate));
  const signs = causes.flatMap((cause) => cause.signs);
  return notices.filter(
    (words) =>
      !names(words, signs) &&
      names(
        words.split("\n")[0] ?? "",
        sound.map(({ identifier }) => identifier),
      ),
  );
}

/** DMs that lost their buttons during the night, though their issue stands still and no other DM has taken it over. */
export function falseAllClears(dms: Message[], board: Seen[], causes: RootCause[]): string[] {
  const forgotten = unseen(board, standingNotices(dms), causes);
  return dms
    .filter((dm) => dm.edits.some(hasButtons) && !hasButtons(dm))
    .map((dm) => shownText(dm))
    .filter((words) => names(words, forgotten));
}

/** A reopened issue, an expired question, or finished work that skipped its review. */
export async function undone(company: Company, work: Work[]): Promise<string[]> {
  const found: string[] = [];
  for (const { id, identifier, fate } of work) {
    const [activity, asked] = await Promise.all(
      ["activity", "interactions"].map((list) => company.request<Json[]>("GET", `/issues/${id}/${list}`)),
    );
    const wasClosed = ({ details }: Json) =>
      ["done", "cancelled"].includes(details?._previous?.status ?? details?.reopenedFrom);
    if (activity?.some((entry) => entry.actorType !== "agent" && wasClosed(entry)))
      found.push(`${identifier} was reopened`);
    if (asked?.some(({ status }) => status === "expired")) found.push(`${identifier} lost a question`);
    if (fate !== "reviewed") continue;
    const { status, executionState } = await company.issue(id);
    if (status === "done" && executionState?.status !== "completed")
      found.push(`${identifier} skipped its review`);
  }
  return found;
}

/** A press counts for the cause whose sign comes first in the words above it. */
export function pressesByCause(presses: string[], causes: RootCause[]): number[] {
  const placeOf = (words: string, { signs }: RootCause) =>
    words.search(new RegExp(`\\b(?:${signs.join("|")})\\b`));
  const pressed = presses.flatMap((words) =>
    causes
      .filter((cause) => placeOf(words, cause) >= 0)
      .sort((a, b) => placeOf(words, a) - placeOf(words, b))
      .slice(0, 1),
  );
  return [...new Set(pressed)].map((cause) => pressed.filter((one) => one === cause).length);
}
