import type * as types from "@slack/types";
import type { Cause, Finding, Remedy } from "../../../db/schema/reaper.ts";
import { capitalised } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { issueUrl } from "../../paperclip/issues.ts";
import { actions, linkButton } from "../../slack/blocks.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { dateTime, inline } from "../../slack/text.ts";
import {
  reassignButton,
  resumeButton,
  retryButton,
  snoozeButton,
  stopButton,
  vouchButton,
} from "../controls.ts";
import { CAUSE_WORDS } from "../words.ts";

export function issueHeading(
  ctx: CompanyContext,
  { identifier, title }: Pick<Finding, "identifier" | "title">,
): string {
  return `*${issueLink(ctx, identifier)}* ${inline(title, 150)}`;
}

export function stalledSince(cause: Cause, since: Date): string {
  return `${capitalised(CAUSE_WORDS[cause])} since ${dateTime(since)}.`;
}

interface Remediable {
  issueId: string;
  agentId: string;
  identifier: string;
  runId?: string;
}

export function remedyButton(
  ctx: CompanyContext,
  remedy: Remedy,
  { issueId, agentId, runId = "" }: Remediable,
): types.Button {
  const { id } = ctx.company;
  switch (remedy) {
    case "retry":
      return retryButton.button(id, "Retry", { issueId }, "primary");
    case "reassign":
      return reassignButton.button(id, "Reassign…", { issueId });
    case "stop":
      return stopButton.button(id, "Stop run and retry", { issueId, runId }, "danger");
    case "vouch":
      return vouchButton.button(id, "Say what the run did…", { issueId, runId }, "primary");
    case "resume":
      return resumeButton.button(id, "Resume agent", { agentId }, "primary");
  }
}

export function issueButtons(ctx: CompanyContext, remedies: Remedy[], issue: Remediable): types.ActionsBlock {
  return actions(
    ...remedies.map((remedy) => remedyButton(ctx, remedy, issue)),
    snoozeButton.button(ctx.company.id, "Snooze…", { issueId: issue.issueId }),
    linkButton("Open in Paperclip", issueUrl(ctx.paperclip, issue.identifier)),
  );
}
