import type { WaitsOn } from "../../../db/schema/reaper.ts";
import { oneLine, plural } from "../../base/text.ts";
import { later } from "../../base/time.ts";
import type { Actor } from "../../paperclip/activity.ts";
import { isClosed, OPEN_STATUSES } from "../../paperclip/issues.ts";
import { isLive } from "../../paperclip/runs.ts";
import { isChat, isPaperclipsOwn } from "../../paperclip/watched-issues.ts";
import { type Facts, isWatched } from "../facts.ts";
import { statusWords } from "../words.ts";
import type { Rules } from "./diagnose.ts";
import type { History } from "./history.ts";

/** `excused` is by someone's choice, and `resting` until Paperclip wakes it. */
export type NoStall =
  | { kind: "unwatched" | "excused" | "resting"; evidence: string; until?: Date }
  | { kind: "waiting"; on: WaitsOn; since: Date; evidence: string };

/** The reason, if there is one, why an issue is no stall however long it is silent. */
export function noStall(facts: Facts, history: History, rules: Rules, now: Date): NoStall | undefined {
  return (
    unwatched(facts) ?? excused(facts, rules, now) ?? resting(facts, rules, now) ?? waiting(facts, history)
  );
}

function unwatched({ issue }: Facts): NoStall | undefined {
  const because = (evidence: string): NoStall => ({ kind: "unwatched", evidence });
  if (isWatched(issue)) return undefined;
  if (issue.hiddenAt) return because("It is hidden.");
  if (isChat(issue)) return because("It is a chat.");
  if (OPEN_STATUSES.includes(issue.status)) return because("It is not assigned to an agent.");
  return because(`It is ${statusWords(issue.status)}.`);
}

function excused(
  { issue, paused }: Facts,
  { snoozedUntil, ignoreLabel }: Rules,
  now: Date,
): NoStall | undefined {
  if (snoozedUntil && now < snoozedUntil)
    return { kind: "excused", evidence: "It is snoozed.", until: snoozedUntil };
  if (issue.labels.some(({ name }) => name.trim().toLowerCase() === ignoreLabel.toLowerCase()))
    return { kind: "excused", evidence: `It has the label ${ignoreLabel}.` };
  return paused && { kind: "excused", evidence: `Its ${paused} is paused.` };
}

function resting({ issue, children }: Facts, { silentAfter }: Rules, now: Date): NoStall | undefined {
  const blocker = issue.blockedBy.find(({ status }) => !isClosed(status));
  if (blocker)
    return { kind: "resting", evidence: `It is blocked by ${blocker.identifier ?? "another issue"}.` };
  // Nobody is working on a child in the backlog or without an assignee, so to wait for it is to stall.
  const active = children.filter(
    (child) =>
      OPEN_STATUSES.includes(child.status) &&
      (child.assigneeAgentId || child.assigneeUserId) &&
      !isPaperclipsOwn(child),
  );
  if (active.length > 0)
    return { kind: "resting", evidence: `It waits for ${plural(active.length, "child issue")}.` };
  const retryAt =
    issue.scheduledRetry?.status === "scheduled_retry" ? issue.scheduledRetry.scheduledRetryAt : null;
  for (const [at, what] of [
    [issue.monitorNextCheckAt, "its monitor"],
    [retryAt, "a retry that Paperclip has scheduled"],
  ] as const) {
    // Paperclip gets as long to keep its appointment as an agent gets to show life.
    const until = at && later(at, silentAfter);
    if (until && now < until) return { kind: "resting", evidence: `It waits for ${what}.`, until };
  }
  return undefined;
}

function waiting(facts: Facts, { stage, runs }: History): NoStall | undefined {
  const { issue, waits } = facts;
  const on = (what: WaitsOn, since: Date, evidence: string): NoStall => ({
    kind: "waiting",
    on: what,
    since,
    evidence,
  });
  if (waits.question) return on("question", waits.question, "It waits for the answer to a question.");
  if (waits.approval) return on("approval", waits.approval, "It waits for an approval.");
  const agentReviews =
    issue.executionState?.status === "pending" && issue.executionState.currentParticipant?.type === "agent";
  if (issue.status === "in_review" && !agentReviews && !runs.some(isLive))
    return on("review", stage.since, "It waits for a review.");
  if (issue.status !== "blocked") return undefined;
  const blocker = whoBlocked(facts);
  if (blocker === "paperclip") return undefined;
  if (blocker === "person") return { kind: "excused", evidence: "A person marked it blocked." };
  const needs = issue.unblockDescriptor ? `: ${oneLine(issue.unblockDescriptor.action, 200)}` : ".";
  return on("blocked", stage.since, `An agent marked it blocked${needs}`);
}

function whoBlocked({ issue, changes }: Facts): Actor {
  const move = changes.findLast(({ status }) => status);
  if (move?.status?.to === "blocked") return move.by;
  if (issue.executionBlocker || issue.activeRecoveryAction) return "paperclip";
  // Older releases do not log the status that an issue was created in.
  if (!move) return issue.createdByAgentId ? "agent" : "person";
  return "paperclip";
}
