import type { AuditEntry } from "../../../db/audit.ts";
import { capitalised, sentences } from "../../base/text.ts";
import { elapsed, formatSpan } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import { type Block, type Content, context, section, sections } from "../../slack/blocks.ts";
import { dateTime, inline, mention } from "../../slack/text.ts";
import type { Assessment } from "../assess.ts";
import { remediesFor } from "../wanted-alert.ts";
import { statusWords } from "../words.ts";
import { issueButtons, issueHeading, stalledSince } from "./issue.ts";

/** The buttons for an issue that is stalled, and none for another. */
export function stateButtons(ctx: CompanyContext, assessment: Assessment): Block[] {
  const { facts, diagnosis, stalled } = assessment;
  const { id: issueId, identifier, assigneeAgentId: agentId } = facts.issue;
  if (!stalled || !agentId) return [];
  const runId = diagnosis.kind === "stall" ? diagnosis.runId : undefined;
  return [
    issueButtons(ctx, remediesFor(assessment, ctx.company.reaper), { issueId, identifier, agentId, runId }),
  ];
}

export function issueStatus(ctx: CompanyContext, assessment: Assessment, timeline: AuditEntry[]): Content {
  const { facts, finding, stalled, step, count, history, diagnosis } = assessment;
  const { status, assigneeAgentId } = facts.issue;
  const state = stalled ? stalledSince(stalled.cause, stalled.since) : "Not stalled.";
  const until = step.kind === "wait" ? step.until : undefined;
  const when =
    until &&
    (diagnosis.kind === "excused" || diagnosis.kind === "resting"
      ? ` until ${dateTime(until)}`
      : ` (${dateTime(until)})`);
  const stage = [
    `${inline(capitalised(statusWords(status)))} for ${formatSpan(elapsed(history.stage.since, ctx.now()))}`,
    assigneeAgentId && `with ${inline(finding.agentName)}`,
    count.nudges.length > 0 && `${count.nudges.length} of ${ctx.company.reaper.limit} nudges unanswered`,
  ];
  const entries = timeline.map(({ at, actor, detail }) =>
    sentences(`${dateTime(at)}  ${inline(detail, 500)}`, actor !== "kiki" && `(${mention(actor)})`),
  );
  return {
    text: `${finding.identifier}: ${stalled ? "stalled" : "not stalled"}`,
    blocks: [
      section(
        `${issueHeading(ctx, finding)}\n${state} ${inline(finding.evidence, 700)}\n*Next:* Kiki will ${inline(finding.next)}${when ?? ""}.`,
      ),
      context(stage.filter(Boolean).join(" · ")),
      ...stateButtons(ctx, assessment),
      ...(entries.length > 0 ? sections(["*Timeline*", ...entries]) : []),
    ],
  };
}
