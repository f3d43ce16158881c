import { type Mind, startMind, type Turn, toldIn } from "../../sandbox/paperclip/mind.ts";
import { planFor, type Step } from "../../sandbox/paperclip/script.ts";
import { buttonsOf, type Message, type Person, shownText } from "../../sandbox/slack/index.ts";
import type { Stage } from "../stage.ts";
import { clicking, insist, type Try, type Typing, typing } from "./people.ts";
import { cardsOf } from "./proposals.ts";
import { repeat, type Shift, until } from "./shift.ts";

export const STALL_REMEDIES = [
  "reply",
  "retry",
  "reassign",
  "reply during the last run",
  "reply after it was closed",
  "retry with a note",
] as const;

export type Remedy = (typeof STALL_REMEDIES)[number] | "reopen" | "typed" | "cancel";

export interface Typed {
  words: string;
  /** Kiki has acknowledged the form, so the words are in its care. */
  wasTaken: boolean;
}

/** An issue on which a lead presses one remedy, and again only when in doubt that Kiki has it. */
export interface Remedied {
  id: string;
  identifier: string;
  remedy: Remedy;
  /** Just before the first press. */
  since: number;
  presses: number;
  /** Each try has words of its own, so that a second copy can only be Kiki's doing. */
  typed: Typed[];
  /** The runs since then. */
  runs: { runId: string; told: string; wasAskedFor: boolean }[];
  isFinished: boolean;
}

/** What someone writes in Paperclip, while a lead has the form open. */
export const COLLEAGUES_WORDS = "I have repaired it.";
export const RELIEF = "Relief";
/** It is given work from Slack. */
export const WORKER = "Worker";
/** In the title of work that will be cancelled, while its run goes on. */
export const UNWANTED = "Scrap part";

const FINISH = planFor("finish").normally;
const LAST_RUN: Step[] = [{ do: "checkout" }, { do: "sleep", ms: 6000 }, ...FINISH];

export function hasWhole(text: string, words: string): boolean {
  return words.split("\n").every((line) => text.includes(line));
}

/** All that Kiki has said where this person looks for an answer: in private, and in the threads of DMs and cards. */
export function answersTo({ slack, channel, bugs }: Stage, person: Person): Message[] {
  const parents = [...person.dms(), ...channel.messages(), ...bugs.messages()];
  return [
    ...person.ephemerals(),
    ...person.dms(),
    ...parents.flatMap((parent) => slack.thread(parent)),
  ].filter(({ user }) => user !== person.id);
}

/** The messages that hand these words back. One that can still send them or drop them has not. */
export function returning(stage: Stage, words: string): Message[] {
  return answersTo(stage, stage.leads[0]).filter(
    (message) => hasWhole(shownText(message), words) && !buttonsOf(message).includes("Take back"),
  );
}

/** Agents that do nothing on an issue until its remedy has reached them, and then finish it. */
export async function startRemedies(
  stage: Stage,
  remedied: Remedied[],
): Promise<Mind & { reliefId: string }> {
  const { company } = stage;
  async function decide(turn: Turn): Promise<Step[]> {
    const issue = remedied.find(({ id }) => id === turn.issueId);
    // A nudge would wake it too, and hide words that never reached it.
    if (!issue && turn.agentId === worker.id)
      return turn.prompt?.includes(UNWANTED) ? [ignore, { do: "hang" }] : [ignore];
    if (!issue) return turn.agentId === relief.id ? FINISH : [];
    const told = await toldIn(company, turn);
    issue.runs.push({ runId: turn.runId, told, wasAskedFor: await stage.wasAskedFor(turn.runId) });
    if (issue.remedy === "reply during the last run") return LAST_RUN;
    const isTold = issue.typed.some(({ words }) => hasWhole(told, words));
    const isCured =
      issue.remedy === "reassign" ? turn.agentId === relief.id : issue.remedy === "retry" || isTold;
    return isCured ? FINISH : [];
  }
  const mind = await startMind(decide);
  const body = { labelIds: [stage.ignoreLabelId] };
  const ignore: Step = { do: "call", method: "PATCH", path: "/issues/{issueId}", body };
  const worker = await company.createAgent({ name: WORKER, adapter: "claude_local", script: mind.script });
  const relief = await company.createAgent({ name: RELIEF, adapter: "claude_local", script: mind.script });
  return { ...mind, reliefId: relief.id };
}

export function begin({ id, identifier }: Pick<Remedied, "id" | "identifier">, remedy: Remedy): Remedied {
  return { id, identifier, remedy, since: Date.now(), presses: 0, typed: [], runs: [], isFinished: false };
}

export function wordsFor({ identifier, typed }: Remedied): string {
  const mark = `${identifier}/${typed.length + 1}`;
  return `Use https://ledger.example.com/v2?for=${mark}&dry=0 now.\nIf ${mark} fails, ask ann@example.com.`;
}

function filling(shift: Shift, issue: Remedied, form: Pick<Typing, "open" | "choices" | "hesitate">): Try {
  return () => {
    const words = wordsFor(issue);
    const typed = { words, wasTaken: false };
    issue.typed.push(typed);
    return typing(shift, shift.leads[0], {
      ...form,
      words,
      async hesitate() {
        await form.hesitate?.();
        issue.presses++;
      },
      onTaken: () => (typed.wasTaken = true),
      cameBack: () => returning(shift, words).filter(isRefusal).length,
    })();
  };
}

/** Other messages may quote the words to say that they were sent. */
function isRefusal(message: Message): boolean {
  return /What you wrote|not sent|Reopen with these words/.test(shownText(message));
}

export function endingOf(remedy: Remedy): string {
  return remedy === "cancel" ? "cancelled" : "done";
}

export async function untilFinished(shift: Shift, issue: Remedied): Promise<void> {
  const isDone = async () => (await shift.company.issue(issue.id)).status === endingOf(issue.remedy);
  const hasRun = () => issue.remedy !== "reopen" || issue.runs.length > 0;
  issue.isFinished = Boolean(await until(shift, async () => hasRun() && (await isDone())));
}

/** Presses the remedy on a lead's DM about the stall, and waits for the issue to be finished. */
export async function remedyStall(
  shift: Shift,
  stalled: Pick<Remedied, "id" | "identifier">,
  dm: Message,
  remedy: (typeof STALL_REMEDIES)[number],
  remedied: Remedied[],
): Promise<void> {
  const { company } = shift;
  const [lead] = shift.leads;
  await shift.ready();
  const issue = begin(stalled, remedy);
  remedied.push(issue);
  const form = (button: string, more: Pick<Typing, "choices" | "hesitate"> = {}) =>
    filling(shift, issue, { open: () => lead.click(dm, button), ...more });
  let meanwhile: Promise<unknown> | undefined;
  const replyAfter = (event: () => Promise<unknown>) =>
    form("Reply…", { hesitate: () => (meanwhile ??= event()) });

  const tries: Record<typeof remedy, Try> = {
    reply: form("Reply…"),
    retry: clicking(lead, () => {
      issue.presses++;
      return lead.click(dm, "Retry");
    }),
    "retry with a note": form("Retry with a note…"),
    reassign: form("Reassign…", { choices: { Agent: new RegExp(`^${RELIEF}`) } }),
    "reply during the last run": replyAfter(async () => {
      await company.comment(issue.id, COLLEAGUES_WORDS);
      await until(shift, () => issue.runs.length > 0);
    }),
    "reply after it was closed": replyAfter(() => company.updateIssue(issue.id, { status: "done" })),
  };
  await Promise.all([untilFinished(shift, issue), insist(shift, tries[remedy], () => issue.isFinished)]);
}

/** One proposal after another is approved and finished, and a lead sends it back for more. */
export async function reopen(shift: Shift, reliefId: string, remedied: Remedied[]): Promise<void> {
  const { company, po, project } = shift;
  const [lead] = shift.leads;
  let count = 0;
  await repeat(shift, async (inCalm) => {
    if (inCalm && count > 0) return;
    const proposal = await po.propose({ title: `Polish page ${++count}`, projectId: project.id });
    const card = await until(shift, () => cardsOf(shift, proposal)[0]);
    if (!card) return;
    const approve = clicking(lead, () => lead.click(card, "Approve"));
    await insist(shift, approve, () => !buttonsOf(card).includes("Approve"));
    if (!(await until(shift, () => shownText(card).includes("*Approved*")))) return;
    await company.updateIssue(proposal.id, { assigneeAgentId: reliefId });
    if (!(await until(shift, () => buttonsOf(card).includes("Reopen…")))) return;

    await shift.ready();
    const firstResult = structuredClone(card);
    const issue = begin(proposal, "reopen");
    remedied.push(issue);
    const press = filling(shift, issue, { open: () => lead.click(firstResult, "Reopen…") });
    await Promise.all([untilFinished(shift, issue), insist(shift, press, () => issue.runs.length > 0)]);
    // A press on the old view is about a result that has been dealt with.
    await press().catch(() => {});
  });
}
