import { findLatestNotice } from "../../db/notices.ts";
import { runningSnoozes } from "../../db/reaper/snoozes.ts";
import { takeChanges } from "../board/poll.ts";
import type { CompanyContext } from "../context.ts";
import {
  raiseNotice,
  resolveNotice,
  type StandingNotice,
  standingNotices,
  tellNews,
} from "../notices/notices.ts";
import { CANNOT_RUN, listAgents, skipsIdleRuns, unavailability } from "../paperclip/agents.ts";
import { statusWords } from "../paperclip/issues.ts";
import { readPause } from "../reaper/pause.ts";
import { inline } from "../slack/text.ts";
import { readAllowances } from "./allowances.ts";
import { findWaste } from "./find.ts";
import { noticeOf, spentWords } from "./messages.ts";
import { agentOf, isAllowed, keyOf, SeenWaste, type Survey, WASTE_KINDS, type WasteKind } from "./waste.ts";

// Keeps a notice standing for each waste. A quiet turn takes the board's poll and one conditional request.

/** Turns and presses alternate, or a turn that read before a press would raise again what the press has ended. */
export function withWasteLock<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(`waste:${ctx.company.id}`, work);
}

export function watchWaste(ctx: CompanyContext, signal?: AbortSignal): Promise<void> {
  return withWasteLock(ctx, async () => {
    ctx.memory.waste ??= new SeenWaste();
    const seen = ctx.memory.waste;
    // Before the board, which then has every issue that their spend can be for.
    const agents = await listAgents(ctx.paperclip, ctx.company.id);
    const { board } = await takeChanges(ctx, seen, async (changed) => seen.take(changed, ctx.now()));
    const notices = await standingNotices(ctx, { kind: "waste" });
    const survey: Survey = {
      ...{ ...ctx, board, seen, agents },
      standing: new Set(notices.map(({ key }) => key)),
      allowances: await readAllowances(ctx),
    };
    // One kind that cannot be read leaves the others watched, and its own notices as they are.
    const failures: unknown[] = [];
    for (const kind of WASTE_KINDS)
      if (!signal?.aborted)
        await reconcile(ctx, survey, kind, notices).catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  });
}

async function reconcile(
  ctx: CompanyContext,
  survey: Survey,
  kind: WasteKind,
  notices: StandingNotice[],
): Promise<void> {
  const found = await findWaste(survey, kind);
  const isPaused = found.length > 0 && (await readPause(ctx)) !== undefined;
  const snoozes = found.length > 0 ? await runningSnoozes(ctx, ctx.now()) : new Map();
  const wanted = new Set<string>();
  for (const waste of found) {
    const key = keyOf(waste);
    const isHeldBack = isPaused || snoozes.has(waste.agent.id) || snoozes.has(waste.issue?.id);
    if (kind === "costly" && waste.isPastRemedy) {
      const told = (await findLatestNotice(ctx, key))?.content.news ?? [];
      if (!isHeldBack && !told.some(({ id }) => id === String(waste.amount)))
        await tellNews(ctx, `${key}:${waste.amount}`, spentWords(ctx, waste), {
          about: { issueId: waste.id },
        });
    } else if (!isHeldBack || survey.standing.has(key)) {
      wanted.add(key);
      await raiseNotice(ctx, noticeOf(ctx, waste));
    }
  }
  const prefix = keyOf({ kind, id: "" });
  for (const { key } of notices) {
    if (!key.startsWith(prefix) || wanted.has(key)) continue;
    await resolveNotice(ctx, key, inline(endOf(survey, kind, key.slice(prefix.length))));
  }
}

/** What Kiki sees now that the waste is no longer found. */
function endOf(survey: Survey, kind: WasteKind, id: string): string {
  if (isAllowed(survey, { kind, id }) && kind !== "long_run" && kind !== "costly") return "That is intended.";
  if (kind === "long_run") return "That run is no longer at work.";
  const issue = survey.board.get(id) ?? survey.seen.filed.get(id);
  if (kind === "unowned") {
    if (!issue || issue.gone) return "It was hidden or deleted.";
    if (issue.assigneeAgentId) return `${agentOf(survey, issue.assigneeAgentId).name} has it now.`;
    if (issue.assigneeUserId) return "A person has it now.";
    return `It is now ${statusWords(issue.status)}, with ${issue.priority} priority.`;
  }
  const agent = survey.agents.find((one) => one.id === (kind === "costly" ? issue?.assigneeAgentId : id));
  if (!agent) return kind === "costly" ? "No agent is working on it now." : "The agent is gone.";
  const { name } = agentOf(survey, agent.id);
  const why = CANNOT_RUN[unavailability(agent) ?? ""];
  if (why) return `${name} ${why}.`;
  if (kind === "idle") return skipsIdleRuns(agent) ? `${name} now skips idle runs.` : "That has died down.";
  return kind === "chain" ? "That has stopped, or a person has stepped in." : "Kiki no longer warns of it.";
}
