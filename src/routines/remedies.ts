import { recordAudit } from "../../db/audit.ts";
import { UserError } from "../base/errors.ts";
import { oneLine, plural, sentences } from "../base/text.ts";
import { pollBoard } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import { takeNotice } from "../notices/notices.ts";
import { getAgent, listAgents, unavailability } from "../paperclip/agents.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { OPEN_STATUSES } from "../paperclip/issues.ts";
import {
  beatTimer,
  changeRoutine,
  fireRoutine,
  isOwn,
  listFirings,
  type Routine,
  successorOf,
} from "../paperclip/routines.ts";
import type { AgentValue } from "../reaper/controls.ts";
import { resumeAgent } from "../reaper/remedies/runs.ts";
import { section } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { issueLink } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";
import { openAgentForm, orderByPress } from "../steering/forms.ts";
import { cancellationOf } from "../work/steer.ts";
import { type GroupValue, type RoutineTarget, type RoutineValue, reassignForm } from "./controls.ts";
import { MOST_AT_ONCE } from "./messages.ts";
import { readRoutineRows } from "./read.ts";
import { readRoutinesState, saveRoutinesState, withRoutinesLock } from "./state.ts";
import { watchRoutines } from "./watch.ts";
import { nameOf } from "./words.ts";

// What the buttons of routines and timers do. Each says what Paperclip showed afterwards.

const GONE = "Paperclip no longer has that routine, or it is working again. Nothing was changed.";
const MOST_CANCELLED = 50;
/** A firing in review has something to show, and a person decides on that. */
const IDLE = ["todo", "in_progress", "blocked"];

async function idsUnder(ctx: CompanyContext, key: string): Promise<string[]> {
  const { spells } = await readRoutinesState(ctx);
  return Object.keys(spells).filter((id) => spells[id]?.key === key);
}

async function routinesOf(ctx: CompanyContext, target: RoutineTarget): Promise<[Routine, ...Routine[]]> {
  const ids = "routineId" in target ? [target.routineId] : await idsUnder(ctx, target.incident);
  const [first, ...rest] = (await readRoutineRows(ctx)).routines.filter(({ id }) => ids.includes(id));
  if (!first) throw new UserError(GONE);
  return [first, ...rest];
}

/** The notice should not wait for the job's next turn. */
async function refresh(ctx: CompanyContext): Promise<void> {
  ctx.memory.swept = undefined;
  await watchRoutines(ctx).catch((err) => ctx.log.warn({ err }, "The next turn will update the notices"));
}

/** `did` is for the audit trail, if something changed. `words` is mrkdwn. */
type Done = { did?: string; words: string };

/** Paperclip's refusal of one routine holds up no other. */
async function forEach(
  { ctx, userId, noticeKey }: Press<unknown>,
  routines: Routine[],
  act: (routine: Routine) => Promise<Done>,
): Promise<string> {
  const lines: string[] = [];
  for (const routine of routines) {
    const { did, words } = await act(routine).catch((error): Done => {
      if (!(error instanceof PaperclipError) || error.outcome !== "refused") throw error;
      return { words: `Paperclip refused: “${inline(error.reason, 300)}”.` };
    });
    lines.push(`*${inline(routine.title, 80)}*: ${words}`);
    if (!did) continue;
    await recordAudit(ctx, {
      actor: userId,
      action: "routine.changed",
      detail: `${did} the routine ${nameOf(routine)}.`,
    });
    await takeNotice(ctx, noticeKey, userId);
  }
  await refresh(ctx);
  const rest =
    lines.length > MOST_AT_ONCE
      ? [`And ${lines.length - MOST_AT_ONCE} more, which \`/kiki routines\` lists.`]
      : [];
  return [...lines.slice(0, MOST_AT_ONCE), ...rest].join("\n");
}

export function runNow(press: Press<RoutineTarget>): Promise<Reply> {
  const { ctx, value, noticeKey } = press;
  // Two people can press at once, and a quick firing is over before Paperclip would merge the second with it.
  return ctx.locks.exclusive(`run-now:${ctx.company.id}`, async () => {
    const routines = await routinesOf(ctx, value);
    const { spells } = await readRoutinesState(ctx);
    const isMadeGood = ({ id, lastRun }: Routine): boolean => {
      const failedAt = spells[id]?.failedAt;
      const isLater = !spells[id] || (failedAt && lastRun && lastRun.triggeredAt > failedAt);
      return Boolean(
        noticeKey && isLater && [...OPEN_STATUSES, "done"].includes(lastRun?.issue?.status ?? ""),
      );
    };
    const due = routines.filter((routine) => !isMadeGood(routine));
    if (due.length === 0)
      return "It has fired since that message, so Kiki did not run it again. `/kiki routines` can.";
    const words = await forEach(press, due.slice(0, MOST_AT_ONCE), async ({ id }) => {
      const firing = await fireRoutine(ctx.paperclip, id, `kiki:${press.id}`);
      const { issue, failureReason } = firing;
      if (!issue)
        return {
          words: `It did not start. Paperclip says: “${inline(failureReason ?? firing.status, 300)}”.`,
        };
      const link = issueLink(ctx, issue.identifier);
      return isOwn(firing)
        ? { did: "Ran", words: `It has fired, as ${link}.` }
        : { words: `${link} is at work on it already, so Paperclip started no second one.` };
    });
    return due.length > MOST_AT_ONCE
      ? `${words}\nPress again for the other ${due.length - MOST_AT_ONCE}.`
      : words;
  });
}

export async function pauseRoutines(press: Press<RoutineTarget>): Promise<Reply> {
  const { ctx, value } = press;
  return forEach(press, await routinesOf(ctx, value), async ({ id, status }) => {
    if (status === "paused") return { words: "It is paused already." };
    const after = await changeRoutine(ctx.paperclip, id, { status: "paused" });
    return after.status === "paused"
      ? {
          did: "Paused",
          words:
            "It is paused until you resume it with `/kiki routines`. A firing that is under way goes on.",
        }
      : { words: "Paperclip does not show it as paused." };
  });
}

export async function resumeRoutine(press: Press<RoutineValue>): Promise<Reply> {
  const { ctx, value } = press;
  return forEach(press, await routinesOf(ctx, value), async ({ id, status }) => {
    if (status === "active") return { words: "It is not paused." };
    const after = await changeRoutine(ctx.paperclip, id, { status: "active" });
    return after.status === "active"
      ? { did: "Resumed", words: "It is resumed. If it was due while it was paused, Paperclip fires it now." }
      : { words: "Paperclip still shows it as paused." };
  });
}

export async function openReassignRoutineForm(press: Press<RoutineTarget>): Promise<undefined> {
  const { ctx, value } = press;
  const about = section(
    "The agent gets every firing from now on. This starts none, and open ones stay where they are.",
  );
  await openAgentForm(press, { issues: [] }, (agentField) =>
    reassignForm.form(ctx.company.id, value, {
      title: "Reassign",
      submit: "Reassign",
      blocks: [about, agentField],
    }),
  );
}

export async function reassignRoutines(press: Press<RoutineTarget>): Promise<Reply> {
  const { ctx, value, answers } = press;
  const agent = (await listAgents(ctx.paperclip, ctx.company.id)).find(({ id }) => id === answers.agent);
  if (!agent) throw new UserError("Paperclip no longer has that agent, so nothing was changed.");
  return forEach(press, await routinesOf(ctx, value), async ({ id }) => {
    const after = await changeRoutine(ctx.paperclip, id, { assigneeAgentId: agent.id });
    return after.assigneeAgentId === agent.id
      ? {
          did: `Gave ${oneLine(agent.name, 80)}`,
          words: `It is now with ${inline(agent.name)}. *Run now* makes up for a missed firing.`,
        }
      : { words: `Paperclip does not show it with ${inline(agent.name)}.` };
  });
}

export async function resumeAgentOfRoutine(press: Press<AgentValue>): Promise<Reply> {
  const { ctx, userId, value, noticeKey } = press;
  const reply = await resumeAgent(press);
  if (unavailability(await getAgent(ctx.paperclip, value.agentId))) return reply;
  await takeNotice(ctx, noticeKey, userId);
  await refresh(ctx);
  return sentences(
    String(reply),
    "Paperclip does not make up for a missed firing, so press *Run now* if you need it.",
  );
}

/** Only those whose job a later firing has, and that no run is working on. */
export async function cancelOlderFirings(press: Press<RoutineValue>): Promise<Reply | undefined> {
  const { ctx, value } = press;
  const [routine] = await routinesOf(ctx, value);
  const firings = await listFirings(ctx.paperclip, routine.id);
  const board = await pollBoard(ctx);
  const older = firings
    .filter(isOwn)
    .flatMap(({ issue }) =>
      issue && IDLE.includes(issue.status) && successorOf(issue.id, firings) ? issue : [],
    );
  const idle = older.filter(({ id }) => !board.get(id)?.executionRunId);
  if (idle.length === 0) return "No older firing is standing still, so nothing was changed.";
  const wanted = idle
    .slice(0, MOST_CANCELLED)
    .map(({ id, identifier }) => cancellationOf({ id, identifier, title: routine.title }, IDLE));
  // Without the notice: this tidies up, and is no remedy that should hold back reminders.
  const reply = await orderByPress({ ...press, noticeKey: undefined }, wanted);
  await refresh(ctx);
  const rest = idle.length - wanted.length;
  return rest > 0 ? `${reply ?? ""}\nPress again for the other ${rest}.` : reply;
}

export async function retryTimers({ ctx, userId, value }: Press<GroupValue>): Promise<Reply> {
  const ids = await idsUnder(ctx, value.incident);
  const agents = (await listAgents(ctx.paperclip, ctx.company.id)).filter(({ id }) => ids.includes(id));
  const lines: string[] = [];
  for (const { id, name, status } of agents.slice(0, MOST_AT_ONCE)) {
    const isAsked = status !== "running" && (await beatTimer(ctx.paperclip, id));
    const words =
      status === "running" ? "is in a run already" : isAsked ? "has a new run" : "got no run from Paperclip";
    lines.push(`${inline(name, 60)} ${words}.`);
    if (isAsked)
      await recordAudit(ctx, { actor: userId, action: "agent.retried", detail: `Started a run of ${name}.` });
  }
  if (agents.length > MOST_AT_ONCE)
    lines.push(`${plural(agents.length - MOST_AT_ONCE, "other")} follow on their timers.`);
  return lines.length > 0
    ? [...lines, "The message ends once a run has worked."].join("\n")
    : "That is over already.";
}

export async function tryAgain({ ctx, userId }: Press<null>): Promise<Reply> {
  await withRoutinesLock(ctx, async () =>
    saveRoutinesState(ctx, { ...(await readRoutinesState(ctx)), clearedAt: ctx.now() }),
  );
  await recordAudit(ctx, { actor: userId, action: "halt.retried", detail: "Had Kiki try Paperclip again." });
  await refresh(ctx);
  return "Kiki restarts the issues that waited, and will tell you if Paperclip still refuses.";
}
