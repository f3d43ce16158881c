import { randomUUID } from "node:crypto";
import type { Order } from "../../db/orders.ts";
import { updateWatch } from "../../db/reaper/watches.ts";
import type { Expected, Move } from "../../db/schema/orders.ts";
import { oneLine } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import type { Agent } from "../paperclip/agents.ts";
import { asLiteral } from "../paperclip/comments.ts";
import { agentInCharge } from "../paperclip/issue-detail.ts";
import { giveOrder, type NewOrder } from "../steering/carry-out.ts";
import type { Assessment } from "./assess.ts";
import { agentName } from "./symptoms.ts";

// The orders that Kiki gives by itself, and what they tell the agent. Each is undefined if another process was first.

export const TAKE_IT_UP = "this issue had stalled, and you are asked to take it up again.";

export function nudge(
  ctx: CompanyContext,
  assessment: Assessment,
  kind: "nudge" | "probe" | "retry",
): Promise<Order | undefined> {
  const { count, facts, history, cause } = assessment;
  const agent = agentName(facts);
  const nth = `${count.nudges.length + 1} of ${ctx.company.reaper.limit}`;
  const span = formatSpan(elapsed(history.lastSignalAt, ctx.now()));
  const state =
    cause === "crashing"
      ? "the last runs on this issue failed"
      : facts.issue.status === "blocked"
        ? `Paperclip stopped retrying this issue ${span} ago`
        : `this issue has been silent for ${span}`;
  const { say, did } = {
    nudge: { say: `${state}, and it is still yours. This is nudge ${nth}.`, did: `nudged ${agent} (${nth})` },
    probe: {
      say: `${state}, and it is still yours. The leads have been told, and this is one more try.`,
      did: `asked ${agent} once more`,
    },
    retry: { say: TAKE_IT_UP, did: `asked ${agent} afresh` },
  }[kind];
  return giveNumbered(ctx, assessment, { kind, did, say });
}

export function handOver(
  ctx: CompanyContext,
  assessment: Assessment,
  manager: Agent,
  move: Move,
): Promise<Order | undefined> {
  return giveNumbered(ctx, assessment, {
    kind: "handover",
    did: `handed it to the manager, ${oneLine(manager.name, 80)}`,
    say: `this issue stalled with ${asLiteral(agentName(assessment.facts))}, who reports to you, and nudges did not help. It is now yours to finish or to delegate.`,
    move: { ...move, assigneeAgentId: manager.id },
  });
}

export function moveBackToTodo(ctx: CompanyContext, assessment: Assessment): Promise<Order | undefined> {
  const issueId = assessment.facts.issue.id;
  const say = "this issue is being moved back to todo.";
  return giveOrder(ctx, {
    ...{
      key: `reset:${issueId}:${assessment.count.ref}`,
      kind: "move",
      issueId,
      did: "moved it back to todo",
    },
    action: { do: "move", move: { status: "todo" }, expect: asRead(assessment), say },
  });
}

async function giveNumbered(
  ctx: CompanyContext,
  assessment: Assessment,
  { say, move, ...order }: Pick<NewOrder, "kind" | "did"> & { say: string; move?: Move },
): Promise<Order | undefined> {
  const { facts, count } = assessment;
  const issueId = facts.issue.id;
  await updateWatch(ctx, issueId, { nudgeDue: false, dueAt: ctx.now() });
  return giveOrder(ctx, {
    // Its number is what keeps it from being given twice.
    ...{ ...order, key: `${order.kind}:${randomUUID()}`, issueId, number: count.nextNumber },
    agentId: move?.assigneeAgentId ?? agentInCharge(facts.issue),
    action: { do: "wake", move, say, expect: asRead(assessment) },
  });
}

function asRead({ facts: { issue } }: Assessment): Expected {
  return {
    statuses: [issue.status],
    assigneeAgentId: issue.assigneeAgentId,
    updatedAt: Number(issue.updatedAt),
  };
}
