import type * as types from "@slack/types";
import { groupBy } from "../base/group-by.ts";
import { andList, plural, sentences } from "../base/text.ts";
import { readBoard } from "../board/mirror.ts";
import type { CompanyContext } from "../context.ts";
import { statusWords } from "../paperclip/issues.ts";
import { isOwn, type Routine, routineOf } from "../paperclip/routines.ts";
import { inSight, sightName } from "../projects/sight.ts";
import { readCompanyFacts } from "../reaper/facts.ts";
import { inSlack } from "../reaper/messages.ts";
import { mayChange } from "../slack/access.ts";
import { actions, section } from "../slack/blocks.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { issueLink } from "../slack/issue-link.ts";
import { dateTime, inline } from "../slack/text.ts";
import { cancelOlderButton } from "../steering/controls.ts";
import { followButton, pauseButton, resumeButton, runNowButton, unfollowButton } from "./controls.ts";
import { placeFor } from "./follow.ts";
import { listFollows } from "./follows.ts";
import { judgeRoutine, type Verdict } from "./judge.ts";
import { placeOf, routineLink } from "./messages.ts";
import { readRoutineRows, visibleAmong } from "./read.ts";
import { nextFiring } from "./slots.ts";
import { type RoutinesState, readRoutinesState } from "./state.ts";
import { readSetting } from "./watch.ts";
import { reasonFor, whatHappened } from "./words.ts";

const ORDER: Verdict["is"][] = ["failing", "on", "off"];

export const routinesCommand: Subcommand = {
  name: "routines",
  summary: "Each routine's next and last firing. Run, pause or follow one.",
  access: "read",
  shows: "this channel",
  async run({ ctx, userId, channelId }) {
    const companyId = ctx.company.id;
    const name = sightName(ctx);
    const { routines: listed, unreadable } = await readRoutineRows(ctx);
    const company = await readCompanyFacts(ctx.paperclip, companyId);
    const routines = visibleAmong(ctx, listed, company).filter(({ projectId }) => inSight(ctx, projectId));
    if (routines.length + unreadable.length === 0)
      return `Paperclip lists no routines for ${inline(name)}. A routine gives an agent the same job on a schedule, and is set up there.`;
    const board = await readBoard(ctx);
    const setting = await readSetting(ctx, company, board, []);
    const { spells } = await readRoutinesState(ctx);
    const open = groupBy(board.issues(), routineOf);
    const placeId = await placeFor(ctx, userId, channelId);
    const follows = (await listFollows(ctx)).filter((follow) => follow.placeId === placeId);
    const steered = new Set<string | null>();
    for (const projectId of new Set(routines.map((routine) => routine.projectId)))
      if (await mayChange(ctx, userId, { projectId })) steered.add(projectId);

    const rows = routines
      .map((routine) => {
        const firings = routine.lastRun ? [routine.lastRun] : [];
        const verdict = judgeRoutine({ routine, firings, wasGivenUp: false }, setting, spells[routine.id]);
        return { routine, verdict, projectId: routine.projectId, is: verdict.is };
      })
      .sort(
        (a, b) => ORDER.indexOf(a.is) - ORDER.indexOf(b.is) || a.routine.title.localeCompare(b.routine.title),
      );
    const blocks = rows.flatMap(({ routine, verdict }) => {
      const value = { routineId: routine.id };
      const follow = follows.find(({ routineId }) => routineId === routine.id);
      const hasOlder = open.get(routine.id)?.some(({ id }) => {
        const move = setting.readings.get(id)?.move;
        return move?.whose === "aside" && move.overtaken;
      });
      const changes: types.Button[] = [
        runNowButton.button(companyId, "Run now", value),
        routine.status === "active"
          ? pauseButton.button(companyId, "Pause", value)
          : resumeButton.button(companyId, "Resume", value),
        ...(hasOlder ? [cancelOlderButton.button(companyId, "Cancel older firings", value)] : []),
      ];
      const state =
        verdict.is === "failing"
          ? `:warning: ${inSlack(sentences(whatHappened(verdict.failure), reasonFor(routine, verdict.failure, company)))}`
          : verdict.is === "off" && verdict.words;
      const lines = [
        [`*${routineLink(ctx, routine)}*`, ...placeOf(routine, company)].join(" · "),
        state,
        sentences(verdict.is !== "off" && nextWords(routine, setting.now), lastWords(ctx, routine)),
      ];
      return [
        section(lines.filter(Boolean).join("\n")),
        actions(
          ...(steered.has(routine.projectId) ? changes : []),
          follow
            ? unfollowButton.button(companyId, "Unfollow", { ...value, message: follow.key })
            : followButton.button(companyId, "Follow", value),
        ),
      ];
    });
    const text = sentences(
      `*${inline(name)}*: ${countRoutines(rows)}`,
      unreadable.length > 0 && `Kiki cannot read ${unreadable.length} more.`,
    );
    return { text, blocks: [section(text), ...blocks] };
  },
};

function nextWords(routine: Routine, now: Date): string {
  const next = nextFiring(routine);
  return next ? `${next < now ? "Due since" : "Next:"} ${dateTime(next)}.` : "It has no schedule.";
}

function lastWords(ctx: CompanyContext, { lastRun }: Routine): string {
  if (!lastRun) return "It has never fired.";
  const { issue, status, triggeredAt } = lastRun;
  const outcome = issue
    ? `${isOwn(lastRun) ? "as" : "merged with"} ${issueLink(ctx, issue.identifier)}, which is ${inline(statusWords(issue.status))}`
    : { skipped: "skipped", failed: "failed" }[status];
  return `Last: ${[dateTime(triggeredAt), outcome].filter(Boolean).join(", ")}.`;
}

/** "12 routines: 1 not working, 9 on and 2 paused." */
function countRoutines(routines: RoutinesState["routines"]): string {
  const words = { failing: "not working", on: "on", off: "paused" };
  const parts = ORDER.flatMap((is) => {
    const { length } = routines.filter((routine) => routine.is === is);
    return length > 0 ? `${length} ${words[is]}` : [];
  });
  return `${plural(routines.length, "routine")}: ${andList(parts)}.`;
}

/** For an overview, as Kiki last saw them. A company without routines gets no line. */
export async function routineLines(ctx: CompanyContext): Promise<string[]> {
  const routines = (await readRoutinesState(ctx)).routines.filter(({ projectId }) => inSight(ctx, projectId));
  return routines.length > 0 ? [`${countRoutines(routines)} \`/kiki routines\` lists them.`] : [];
}
