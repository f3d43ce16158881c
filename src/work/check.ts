import type { Snapshot, Subtask } from "../../db/schema/work.ts";
import { findWorkIssue } from "../../db/work.ts";
import type { Deliverable } from "../base/deliverable.ts";
import { plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { isClosed } from "../paperclip/issues.ts";
import { readDelivered, readSubtasks } from "./snapshot.ts";

// Whether an agent's "done" holds, as far as Paperclip can show.

export interface Doubt {
  is: "subtasks_open" | "closed_unmerged" | "not_merged" | "subtasks_cancelled" | "agents_word" | "nothing";
  /** Plain text that completes "Done, but …". */
  words: string;
}

export function openSubtasks({ subtasks }: Pick<Snapshot, "subtasks">): Subtask[] {
  return subtasks.filter(({ status }) => !isClosed(status));
}

/** The open ones that the reaper watches. Nothing moves one in the backlog until a person starts it. */
export function startedSubtasks(snapshot: Pick<Snapshot, "subtasks">): Subtask[] {
  return openSubtasks(snapshot).filter(({ status }) => status !== "backlog");
}

/** Names a doubt about one result, for a person to say that it is fine. */
export function markOf({ closedAt }: Snapshot, is: Doubt["is"]): string {
  return `${closedAt}:${is}`;
}

export function isAccepted(snapshot: Snapshot, is: Doubt["is"], acceptedDoubt?: string | null): boolean {
  return acceptedDoubt?.split(" ").includes(markOf(snapshot, is)) ?? false;
}

/** The gravest first. A result with none is checked. */
export function doubtsAbout(
  snapshot: Pick<Snapshot, "subtasks" | "deliverables">,
  answerOnly: boolean,
): Doubt[] {
  const { subtasks, deliverables } = snapshot;
  const open = openSubtasks(snapshot).length;
  const cancelled = subtasks.filter(({ status }) => status === "cancelled").length;
  const pulls = deliverables.flatMap(({ merge }) => merge ?? []);
  const inState = (state: string): NonNullable<Deliverable["merge"]>[] =>
    pulls.filter((pull) => pull.state === state);
  const those = ({ length }: unknown[], one: string, many: string): string =>
    length > 1
      ? `${length} pull requests ${many}`
      : `${pulls.length > 1 ? "one" : "the"} pull request ${one}`;
  const [closed, unmerged] = [inState("closed"), inState("open")];
  const doubts: [unknown, Doubt["is"], string][] = [
    [open, "subtasks_open", `${plural(open, "subtask is", "subtasks are")} open`],
    [closed.length, "closed_unmerged", `${those(closed, "was", "were")} closed without being merged`],
    [unmerged.length, "not_merged", `${those(unmerged, "is", "are")} not merged`],
    [cancelled, "subtasks_cancelled", `${plural(cancelled, "subtask was", "subtasks were")} cancelled`],
    [
      inState("merged").some(({ says }) => says === "agent"),
      "agents_word",
      "the merge is only the agent's word",
    ],
    [deliverables.length === 0 && !answerOnly && !open, "nothing", "nothing was delivered"],
  ];
  return doubts.flatMap(([holds, is, words]) => (holds ? { is, words } : []));
}

/** Of an issue that is `done`, with or without a card. It asks Paperclip, which takes four requests or more. */
export async function checkResult(ctx: CompanyContext, issueId: string): Promise<Doubt[]> {
  const subtasks = await readSubtasks(ctx, issueId);
  const deliverables = await readDelivered(ctx, issueId, subtasks);
  return doubtsAbout({ subtasks, deliverables }, (await findWorkIssue(ctx, issueId))?.answerOnly ?? false);
}
