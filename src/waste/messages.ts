import type * as types from "@slack/types";
import { withoutSecrets } from "../base/secrets.ts";
import { capitalised, money, oneLine, sentences } from "../base/text.ts";
import type { Priority } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import type { Notice } from "../notices/notices.ts";
import { pauseAgentButton } from "../reaper/controls.ts";
import { inSlack } from "../reaper/messages.ts";
import { context, section } from "../slack/blocks.ts";
import { issueHeading, issueLink } from "../slack/issue-link.ts";
import { inline, quoted } from "../slack/text.ts";
import { cancelButton, startButton } from "../work/controls.ts";
import { intendedButton, letRunButton, skipIdleButton, stopRunButton } from "./controls.ts";
import { keyOf, type Waste, type WasteKind } from "./waste.ts";

const PRIORITIES: Record<WasteKind, Priority> = {
  chain: "high",
  long_run: "medium",
  costly: "high",
  unowned: "critical",
  idle: "low",
};

export function noticeOf(ctx: CompanyContext, waste: Waste): Notice {
  const { kind, issue, since, summary, story, advice, quote, amount = 0 } = waste;
  // A chain's issue is another at each turn.
  const subject = kind === "chain" ? undefined : issue;
  const headline = subject ? `${subject.identifier} ${oneLine(subject.title, 60)}: ${summary}` : summary;
  return {
    ...{ key: keyOf(waste), kind: "waste", priority: PRIORITIES[kind], since },
    audience: kind === "unowned" ? "approvers" : "leads",
    issueIds: issue ? [issue.id] : [],
    about: kind === "idle" || kind === "chain" ? { agentId: waste.agent.id } : undefined,
    headline: inline(headline, 400),
    blocks: [
      ...(subject ? [context(issueLink(ctx, subject.identifier))] : []),
      section(inSlack(sentences(story, advice))),
      ...(quote ? [section(quoted(withoutSecrets(quote).slice(-1200), 1500))] : []),
    ],
    buttons: buttonsOf(ctx.company.id, waste),
    news:
      kind === "costly" && issue
        ? [{ id: String(amount), text: `${issueHeading(ctx, issue)} has now passed ${money(amount)}.` }]
        : [],
  };
}

/** For spend that nothing can be done about any more. */
export function spentWords(ctx: CompanyContext, { issue, summary }: Waste): string {
  return `💸 ${issue ? issueHeading(ctx, issue) : ""}\n${inline(capitalised(summary))}. No agent is working on it now.`;
}

function buttonsOf(companyId: string, waste: Waste): types.Button[] {
  const { kind, id, issue, since, amount = 0 } = waste;
  const agent = { agentId: waste.agent.id };
  const pause = pauseAgentButton.button(companyId, "Pause agent", agent, "danger");
  switch (kind) {
    case "idle":
    case "chain": {
      const skip = waste.isPastRemedy
        ? []
        : [skipIdleButton.button(companyId, "Skip idle runs", agent, "primary")];
      const intended = intendedButton.button(companyId, "That is intended", { ...agent, kind });
      return [...(kind === "idle" ? skip : [pause]), intended];
    }
    case "long_run":
    case "costly": {
      const run = { kind, id, issueId: issue?.id, from: kind === "costly" ? amount : Number(since) };
      return [
        stopRunButton.button(companyId, "Stop run", run, "danger"),
        letRunButton.button(companyId, "Let it run", run),
        ...(kind === "costly" ? [pause] : []),
      ];
    }
    case "unowned":
      return [
        startButton.button(companyId, "Start…", { issueId: id }, "primary"),
        cancelButton.button(companyId, "Cancel…", { issueId: id }),
      ];
  }
}
