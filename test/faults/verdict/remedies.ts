import type { Json } from "../../sandbox/paperclip/request.ts";
import { shownText } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import {
  answersTo,
  COLLEAGUES_WORDS,
  endingOf,
  hasWhole,
  RELIEF,
  type Remedied,
  returning,
  type Typed,
} from "../workload/remedies.ts";
import { broken, type Finding, undone } from "./finding.ts";

// Kiki may choose its route to the agent. This goes by what the agent's runs were told and what Paperclip holds.

export interface RemedyEvidence extends Pick<Remedied, "identifier" | "remedy" | "presses"> {
  status: string;
  /** What Kiki did to the issue, from the first press on. */
  comments: number;
  assignments: number;
  reopenings: number;
  isRunning: boolean;
  /** The runs since then that a user's call started, and nobody stopped. */
  runs: number;
  typed: (Typed & {
    /** In the issue's comments and documents. */
    copies: number;
    /** How many runs were told them whole. */
    heard: number;
    /** Those of them that a user's call started. Paperclip's own follow-up repeats the latest comments. */
    delivered: number;
    /** The messages that show them to the person. */
    shownIn: string[];
  })[];
  /** Kiki's answers about the issue, each with what had happened by then. */
  answers: { text: string; hadRun: boolean; hadNewAssignee: boolean }[];
}

export async function remedyEvidence(stage: Stage, issue: Remedied): Promise<RemedyEvidence> {
  const { company, leads } = stage;
  const { id, identifier, remedy, presses, since } = issue;
  const isNew = ({ createdAt }: Json) => Date.parse(createdAt) >= since;
  const comments = (await company.comments(id)).filter(
    (one) => isNew(one) && one.authorUserId && !one.createdByRunId && one.body !== COLLEAGUES_WORDS,
  );
  const held = [...comments, ...(await company.documents(id)).filter(({ key }) => key === "kiki")];
  const edits = (await company.request<Json[]>("GET", `/issues/${id}/activity`)).filter(
    (entry) => isNew(entry) && entry.action === "issue.updated" && entry.actorType !== "agent",
  );
  const assignments = edits.filter(({ details }) => details?._previous?.assigneeAgentId);
  const allRuns = await company.runs(id);
  const begun = allRuns.filter(({ startedAt }) => Date.parse(startedAt) >= since);
  const runs = issue.runs.filter(({ runId }) =>
    begun.some((run) => run.runId === runId && run.status !== "cancelled"),
  );
  const answers = answersTo(stage, leads[0]).filter(
    (message) =>
      Number(message.ts) * 1000 >= since && new RegExp(`\\b${identifier}\\b`).test(shownText(message)),
  );
  return {
    ...{ identifier, remedy, presses },
    status: (await company.issue(id)).status,
    isRunning: allRuns.some(({ status }) => status === "running"),
    comments: comments.length,
    assignments: assignments.length,
    reopenings: edits.filter(({ details }) =>
      ["done", "cancelled"].includes(details?._previous?.status ?? details?.reopenedFrom),
    ).length,
    runs: runs.filter(({ wasAskedFor }) => wasAskedFor).length,
    typed: issue.typed.map(({ words, wasTaken }) => ({
      ...{ words, wasTaken },
      copies: held.reduce((sum, { body }) => sum + body.split(words.split("\n")[0]).length - 1, 0),
      heard: runs.filter(({ told }) => hasWhole(told, words)).length,
      delivered: runs.filter(({ told, wasAskedFor }) => wasAskedFor && hasWhole(told, words)).length,
      shownIn: returning(stage, words).map((message) => shownText(message)),
    })),
    answers: answers.map((message) => {
      // Slack does not say when a message was edited.
      const at = message.edits.length > 0 ? Date.now() : Number(message.ts) * 1000;
      const hadBeen = (rows: Json[]) => rows.some(({ createdAt }) => Date.parse(createdAt) <= at);
      return { text: shownText(message), hadRun: hadBeen(begun), hadNewAssignee: hadBeen(assignments) };
    }),
  };
}

const SAYS_NOT_SENT = /not sent|nothing was (changed|sent|reopened)|changed nothing/i;
const SAYS_RUN_BEGAN = /\bA (new )?run (of [^.]+ )?(began|has begun)/;
const SAYS_REASSIGNED = new RegExp(`now with ${RELIEF}|${RELIEF} (now )?has it`);

export function* judgeRemedy(evidence: RemedyEvidence): Generator<Finding> {
  const { identifier, remedy, presses, status, comments, assignments, reopenings, runs } = evidence;
  const about = `${identifier} (${remedy})`;
  if (status !== endingOf(remedy)) yield undone(`${about} is in ${status}, not ${endingOf(remedy)}`);
  if (remedy === "cancel" && evidence.isRunning) yield undone(`The run of ${about} goes on`);
  if (remedy === "reopen" && reopenings === 0) yield undone(`${about} has not been reopened`);
  if (reopenings > (remedy === "reopen" ? 1 : 0)) yield broken(`${about} was reopened after it was finished`);
  if (assignments > (remedy === "reassign" ? 1 : 0))
    yield broken(`${about} got ${assignments} new assignees`);
  if (comments > presses) yield broken(`${about} got ${comments} comments for ${presses} presses`);
  const runsAskedFor = remedy === "cancel" ? 0 : presses + (remedy === "reply during the last run" ? 1 : 0);
  if (runs > runsAskedFor) yield broken(`${about} got ${runs} runs for ${presses} presses`);

  for (const { words, wasTaken, copies, heard, delivered, shownIn } of evidence.typed) {
    const which = `${about}: ${JSON.stringify(words)}`;
    if (copies > 1 || delivered > 1) yield broken(`These words arrived twice on ${which}`);
    if (heard > 0 && shownIn.some((text) => SAYS_NOT_SENT.test(text)))
      yield broken(`Kiki said that it had not sent what the agent got on ${which}`);
    const cameBack = shownIn.some(
      (text) => SAYS_NOT_SENT.test(text) || /What you wrote|Reopen with/.test(text),
    );
    if (wasTaken && heard === 0 && !cameBack) yield undone(`These words are lost on ${which}`);
  }
  for (const { text, hadRun, hadNewAssignee } of evidence.answers)
    if ((SAYS_RUN_BEGAN.test(text) && !hadRun) || (SAYS_REASSIGNED.test(text) && !hadNewAssignee))
      yield broken(`Kiki claimed what had not happened on ${about}: ${text}`);
}
