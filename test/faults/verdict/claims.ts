import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import { cardsOf } from "../workload/proposals.ts";
import { versionsOf } from "../workload/shift.ts";
import type { Ledger } from "./evidence.ts";

/** One version of a card, and what Paperclip showed a moment after Slack got it. */
export interface Sighting {
  identifier: string;
  card: string;
  issue: { status: string; isAssigned: boolean; hasRun: boolean };
}

/** The workload only moves issues forward, so a claim that was true stays true. */
const CLAIMS: Record<string, (issue: Sighting["issue"]) => boolean> = {
  "*Approved*": ({ status }) => status !== "backlog" && status !== "cancelled",
  "*Rejected*": ({ status }) => status === "cancelled",
  "*Assigned*": ({ isAssigned }) => isAssigned,
  "*Working:*": ({ hasRun }) => hasRun,
  "*Done": ({ status }) => status === "done",
  "*Approval was skipped:*": () => false,
  "*Withdrawn:*": () => false,
  "*Cancelled*": () => false,
  "*Hidden or deleted": () => false,
};

export function falseClaims({ card, issue }: Sighting): string[] {
  return Object.entries(CLAIMS).flatMap(([claim, isTrue]) =>
    card.includes(claim) && !isTrue(issue) ? [claim] : [],
  );
}

export async function standingOf({ company }: Stage, issueId: string): Promise<Sighting["issue"]> {
  const { status, assigneeAgentId } = await company.issue(issueId);
  const isAssigned = assigneeAgentId !== null;
  return { status, isAssigned, hasRun: isAssigned && (await company.runs(issueId)).length > 0 };
}

/** Holds each version of each card against Paperclip as it appears: by the end, a false claim may have come true. */
export async function watchCards(
  stage: Stage,
  { proposed, sightings }: Ledger,
  over: AbortSignal,
): Promise<void> {
  const versionsSeen = new Map<string, number>();
  while (!over.aborted) {
    for (const { id, identifier } of proposed) {
      const [card] = cardsOf(stage, { identifier });
      const seen = versionsSeen.get(id) ?? 0;
      if (!card || card.edits.length < seen) continue;
      const fresh = versionsOf(card)
        .slice(seen)
        .map((version) => textOf(version));
      versionsSeen.set(id, seen + fresh.length);
      const issue = await standingOf(stage, id);
      sightings.push(...fresh.map((text) => ({ identifier, card: text, issue })));
    }
    await sleep(200);
  }
}
