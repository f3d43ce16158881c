import type * as types from "@slack/types";
import { andFew, andList, plural, sentences } from "../base/text.ts";
import { earliest, formatUtc } from "../base/time.ts";
import type { BoardIssue } from "../board/board.ts";
import type { CompanyContext } from "../context.ts";
import { highestPriority } from "../notices/held-up.ts";
import type { Notice } from "../notices/notices.ts";
import type { UnreadableRow } from "../paperclip/fields.ts";
import { pageUrl } from "../paperclip/links.ts";
import { olderFirings, type Routine } from "../paperclip/routines.ts";
import { isProvidersRefusal } from "../reaper/causes.ts";
import { pauseAgentButton, resumeButton as resumeAgentOfTimer } from "../reaper/controls.ts";
import type { CompanyFacts } from "../reaper/facts.ts";
import type { Halt } from "../reaper/halt.ts";
import { inSlack } from "../reaper/messages.ts";
import { context, linkButton, plainText, section, sections } from "../slack/blocks.ts";
import { inline, link, quoted } from "../slack/text.ts";
import { cancelOlderButton, replyButton } from "../steering/controls.ts";
import * as controls from "./controls.ts";
import { agentOf, isUnderWay, whyAgentCannot } from "./judge.ts";
import type { FailingRoutine, FailingTimer, Plan } from "./plan.ts";
import {
  HALTS,
  lastWorked,
  nameOf,
  reasonFor,
  routineProblem,
  SUMMARIES,
  timerWords,
  whatHappened,
} from "./words.ts";

export const HALT_NOTICE = "paperclip:halt";
export const UNREADABLE_NOTICE = "paperclip:routines";
/** Of one press. Each firing starts a run. */
export const MOST_AT_ONCE = 20;
const MOST_LISTED = 8;

export function routineLink(ctx: CompanyContext, { id, title }: Routine): string {
  return link(pageUrl(ctx.paperclip, ctx.company.issuePrefix, `routines/${id}`), title || "A routine");
}

/** Its agent and its project. */
export function placeOf(routine: Routine, company: CompanyFacts): string[] {
  const project = company.projects.find(({ id }) => id === routine.projectId);
  return [agentOf(routine, company), project].flatMap((one) => (one ? inline(one.name, 40) : []));
}

/** The one notice for the routines that fail for one reason. */
export function routineNotice(
  ctx: CompanyContext,
  key: string,
  unsorted: FailingRoutine[],
  company: CompanyFacts,
): Notice {
  // Paperclip lists them by their last change.
  const members = unsorted.toSorted(
    (a, b) =>
      Number(isUnderWay(a.failure)) - Number(isUnderWay(b.failure)) ||
      a.routine.title.localeCompare(b.routine.title),
  );
  const [lead, another] = members as [FailingRoutine, ...FailingRoutine[]];
  const { routine, failure } = lead;
  const more = another ? ` and ${members.length - 1} more` : "";
  const isFree = !whyAgentCannot(routine, company) && !isUnderWay(lead.failure);
  const advice =
    isFree &&
    !["unfinished", "never"].includes(failure.kind) &&
    "Paperclip does not make up for it, but Run now does.";
  const story = another
    ? sentences(
        `${plural(members.length, "routine is", "routines are")} not working.`,
        reasonFor(routine, failure, company),
      )
    : sentences(routineProblem(lead, company), advice);
  const lines = members
    .slice(0, MOST_LISTED)
    .map(
      (one) =>
        `• ${routineLink(ctx, one.routine)}: ${inSlack(`${whatHappened(one.failure)} ${lastWorked(one)}`)}`,
    );
  if (members.length > MOST_LISTED)
    lines.push(`And ${members.length - MOST_LISTED} more, which \`/kiki routines\` lists.`);
  return {
    ...{ key, kind: "stall", audience: "leads" },
    about: { projectIds: [...new Set(members.map((one) => one.routine.projectId))] },
    priority: highestPriority(members.map((one) => one.routine)),
    since: members.map(({ spell }) => spell.since).reduce(earliest),
    waitsFor: isUnderWay(lead.failure) ? "outcome" : "person",
    headline: inline(
      `The routine ${nameOf(routine)}${more} ${another ? "are not working" : SUMMARIES[failure.kind]}`,
      300,
    ),
    blocks: [
      ...(another ? [] : [context([routineLink(ctx, routine), ...placeOf(routine, company)].join(" · "))]),
      section(inSlack(story)),
      ...(another ? sections(lines) : []),
      ...(failure.kind === "unfinished" && failure.said ? [section(quoted(failure.said, 800))] : []),
    ],
    buttons: routineButtons(ctx, key, members, company),
    news: members.map((one) => ({
      id: one.routine.id,
      text: `The routine ${inline(nameOf(one.routine))} is not working either.`,
    })),
  };
}

function routineButtons(
  ctx: CompanyContext,
  key: string,
  members: FailingRoutine[],
  company: CompanyFacts,
): types.Button[] {
  const { id: companyId, issuePrefix } = ctx.company;
  const [{ routine, failure, firings }, another] = members as [FailingRoutine, ...FailingRoutine[]];
  const routineId = routine.id;
  const target = another ? { incident: key } : { routineId };
  const why = whyAgentCannot(routine, company);
  const newest = firings.find(({ issue }) => issue)?.issue;
  const isPile = !another && newest && olderFirings(newest.id, firings).length > 0;
  const count = Math.min(members.length, MOST_AT_ONCE);
  const confirm = {
    title: plainText(`Run ${plural(count, "routine")}?`, 100),
    text: plainText("Each starts a run. `/kiki routines` runs them one by one.", 300),
    confirm: plainText("Run now", 30),
    deny: plainText("Not now", 30),
  };
  const runNow = controls.runNowButton.button(companyId, "Run now", target, why ? undefined : "primary");
  return [
    why === "paused" &&
      controls.resumeAgentButton.button(
        companyId,
        "Resume agent",
        { agentId: routine.assigneeAgentId ?? "" },
        "primary",
      ),
    failure.kind === "unfinished" &&
      newest &&
      replyButton.button(companyId, "Reply…", { issueId: newest.id }),
    isPile && cancelOlderButton.button(companyId, "Cancel older firings", { routineId }),
    why !== "terminated" && (another ? { ...runNow, confirm } : runNow),
    controls.reassignButton.button(companyId, "Reassign…", target),
    controls.pauseButton.button(companyId, another ? "Pause all" : "Pause", target),
    linkButton("Open in Paperclip", pageUrl(ctx.paperclip, issuePrefix, `routines/${routineId}`)),
  ].flatMap((button) => button || []);
}

/** In the words that the agents would get if they had issues. */
export function timerNotice(ctx: CompanyContext, key: string, unsorted: FailingTimer[]): Notice {
  const { id: companyId, issuePrefix } = ctx.company;
  const members = unsorted.toSorted((a, b) => a.agent.name.localeCompare(b.agent.name));
  const [{ agent, stall }, another] = members as [FailingTimer, ...FailingTimer[]];
  const since = members.map(({ spell }) => spell.since).reduce(earliest);
  const names = andFew(
    members.map((one) => one.stall.agent),
    4,
    { noun: "agent" },
  );
  const runs = members.reduce((sum, one) => sum + (one.stall.runs ?? 0), 0);
  const { summary, problem } = timerWords({ ...stall, agent: names, since, runs });
  const value = { agentId: agent.id };
  const label = another || isProvidersRefusal(stall.cause) ? "Retry all" : "Retry";
  const buttons = [
    stall.kind === "paused" && resumeAgentOfTimer.button(companyId, "Resume agent", value, "primary"),
    stall.cause !== "agent_unavailable" &&
      controls.retryTimersButton.button(companyId, label, { incident: key }, "primary"),
    !another && stall.kind !== "paused" && pauseAgentButton.button(companyId, "Pause agent", value, "danger"),
    linkButton("Open in Paperclip", pageUrl(ctx.paperclip, issuePrefix, `agents/${agent.id}`)),
  ];
  return {
    ...{ key, kind: "stall", audience: "leads", priority: "medium", since },
    about: another ? { projectId: null } : value,
    headline: inline(summary, 400),
    blocks: [
      section(inSlack(problem)),
      ...stall.said.map((words) => section(quoted(words, 800))),
      context(`No issue shows this: ${another ? "they work on timers" : "it works on a timer"}.`),
    ],
    buttons: buttons.flatMap((button) => button || []),
    news: members.map((one) => ({
      id: one.agent.id,
      text: `The same trouble now stops ${inline(one.stall.agent)}.`,
    })),
  };
}

export function haltNotice(
  ctx: CompanyContext,
  halt: Halt,
  halted: Plan["halted"],
  issues: BoardIssue[],
): Notice {
  const { routines, agents } = halted;
  const { summary, problem } = HALTS[halt.why];
  const few = (noun: string, names: string[]): string[] =>
    names.length > 0 ? [`${plural(names.length, noun)} (${andFew(names.sort(), 3)})`] : [];
  const waiting = andList([
    ...few("routine", routines.map(nameOf)),
    ...few(
      "timer",
      agents.map(({ name }) => name),
    ),
    ...few(
      "issue",
      issues.map(({ identifier }) => identifier),
    ),
  ]);
  const meanwhile =
    routines.length > 0 && halt.why === "scheduler" && "Until then, `/kiki routines` can run one by hand.";
  return {
    ...{ key: HALT_NOTICE, kind: "trouble", audience: "leads", since: halt.since, headline: summary },
    priority: highestPriority([...routines, ...issues], "high"),
    about: { projectId: null },
    issueIds: issues.map(({ id }) => id).sort(),
    blocks: [
      section(inSlack(problem(formatUtc(halt.since)))),
      section(
        sentences(
          waiting && `Waiting: ${inline(waiting, 900)}.`,
          "No agent is at fault, and the work goes on by itself afterwards.",
          meanwhile,
        ),
      ),
    ],
    buttons:
      halt.why === "refusing" ? [controls.tryAgainButton.button(ctx.company.id, "Try again", null)] : [],
  };
}

export function unreadableNotice(rows: readonly UnreadableRow[], since: Date): Notice {
  const words = `Kiki would not notice if they stopped. If Paperclip was just upgraded, upgrade Kiki too. The first is ${inline(`${rows[0]?.name}: ${rows[0]?.problem}`, 400)}`;
  return {
    ...{ key: UNREADABLE_NOTICE, kind: "trouble", audience: "leads", priority: "medium", since },
    headline: `Kiki cannot read ${plural(rows.length, "routine")}`,
    blocks: [section(words)],
  };
}
