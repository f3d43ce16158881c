import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { CompanyContext } from "../../context.ts";
import { type Agent, listAgents } from "../../paperclip/agents.ts";
import { listComments } from "../../paperclip/comments.ts";
import { readIssueHistory } from "../../paperclip/issue-history.ts";
import type { Issue } from "../../paperclip/issues.ts";
import { listProjects, type Project } from "../../paperclip/projects.ts";
import { listRuns, type Run } from "../../paperclip/runs.ts";
import { getVisibleIssue } from "../../paperclip/visible-issue.ts";
import { kikiComments } from "./comments.ts";
import { type Story, storyOf } from "./story.ts";

/** All that Paperclip shows of one proposal. */
export interface Facts {
  issue: Issue;
  story: Story;
  /** Runs that were started for it or checked it out. */
  runs: Run[];
  agents: readonly Agent[];
  projects: readonly Project[];
}

/** Paperclip logs a change a moment after making it. */
const LOG_DELAY = 300;

export async function readFacts(ctx: CompanyContext, issue: Issue, isSecondLook = false): Promise<Facts> {
  const { paperclip, company } = ctx;
  const [history, agents, projects] = await Promise.all([
    readIssueHistory(paperclip, issue),
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  const comments = history.moves.length > 0 ? kikiComments(await listComments(paperclip, issue.id)) : [];
  const { status, assigneeAgentId, assigneeUserId } = issue;
  const placement = { status, assigneeAgentId, assigneeUserId };
  let story = storyOf(issue, history, comments);
  if (!isDeepStrictEqual(story.placement, placement)) {
    if (!isSecondLook) {
      await sleep(LOG_DELAY);
      return readFacts(ctx, (await getVisibleIssue(paperclip, company.id, issue.id)) ?? issue, true);
    }
    // Paperclip logs nothing for some of its own moves, such as the checkout before a run.
    const at = new Date(Math.max(issue.updatedAt.getTime(), history.moves.at(-1)?.at.getTime() ?? 0));
    const unlogged = {
      at,
      by: "paperclip",
      agentId: assigneeAgentId,
      to: placement,
      editedText: false,
    } as const;
    story = storyOf(issue, { ...history, moves: [...history.moves, unlogged] }, comments);
  }
  const checkoutRunIds = history.moves.map(({ checkoutRunId }) => checkoutRunId);
  const mayHaveRun = story.skip !== undefined || assigneeAgentId !== null;
  // The list also holds runs about other issues that only touched this one.
  const runs = (mayHaveRun ? await listRuns(paperclip, issue.id) : []).filter(
    ({ runId, contextIssueId }) =>
      (contextIssueId ?? issue.id) === issue.id || checkoutRunIds.includes(runId),
  );
  return { issue, story, runs, agents, projects };
}
