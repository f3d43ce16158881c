import { z } from "zod";
import { deliverableSchema } from "../base/deliverable.ts";
import { fingerprint } from "../base/fingerprint.ts";
import { pendingWriteSchema } from "../base/pending-write.ts";
import { budgetPolicySchema } from "../paperclip/budgets.ts";
import { interactionCardSchema } from "../paperclip/interactions.ts";

// Both are stored as JSON, so times are milliseconds since 1970.

const askSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("interaction"),
    id: z.string(),
    card: interactionCardSchema,
    /** The revision that an answer accepts, and how its text begins. */
    document: z
      .object({ issueId: z.string(), key: z.string(), revisionId: z.string(), start: z.string() })
      .optional(),
  }),
  z.object({ kind: z.literal("approval"), id: z.string(), type: z.string(), hire: z.string().optional() }),
  z.object({ kind: z.literal("decision"), id: z.string() }),
  z.object({
    kind: z.literal("review"),
    /** If Paperclip has not noticed that a review has no reviewer, a change of status decides it. */
    way: z.enum(["handed", "stage", "no_reviewer", "no_reviewer_unnoticed"]),
    stageId: z.string().optional(),
  }),
  /** `filedBy` is the agent that wants it done. Otherwise agents' work has waited long for it. */
  z.object({ kind: z.literal("task"), filedBy: z.string().optional() }),
  z.object({ kind: z.literal("blocked") }),
  z.object({
    kind: z.literal("budget"),
    policy: budgetPolicySchema,
    incidentId: z.string().optional(),
    /** How many open issues it stops. `issues` has only the most urgent. */
    stoppedIssues: z.number(),
  }),
]);

const issueRefSchema = z.object({
  id: z.string(),
  identifier: z.string(),
  title: z.string(),
  priority: z.string(),
  project: z.string().optional(),
});

export const requestSchema = z.object({
  /** Its notice's key too. */
  key: z.string(),
  since: z.number(),
  ask: askSchema,
  /** The agent's own words, whole, as Markdown. */
  words: z.string(),
  /** What is to be accepted or approved, in plain text. It stays in the message when the rest is gone. */
  subject: z.string().optional(),
  /** Who asks, and gets the answer. */
  agent: z.object({ id: z.string(), name: z.string() }).optional(),
  /** The issues that it is about, the main one first. */
  issues: z.array(issueRefSchema),
  /** If its issue is a routine's firing. The older ones are those still open. */
  routine: z.object({ id: z.string(), olderFirings: z.number() }).optional(),
  /** The agent has written back to a person, and is still blocked. */
  hasReplied: z.boolean().optional(),
  /** The titles of the routines that a budget stops. */
  stoppedRoutines: z.array(z.string()).optional(),
  /** What a review is about. */
  deliverables: z.array(deliverableSchema).optional(),
  /** Without a `slackId`, the approvers stand in. */
  addressee: z.object({ name: z.string(), slackId: z.string().optional() }).optional(),
  /** Why it cannot be answered in Slack, as mrkdwn. */
  notInSlack: z.string().optional(),
});

/** Something that only a person can give. */
export type AgentRequest = z.output<typeof requestSchema>;
export type Ask = AgentRequest["ask"];
export type AskOf<Kind> = Extract<Ask, { kind: Kind }>;
export type IssueRef = z.output<typeof issueRefSchema>;

export function requestKey(kind: Ask["kind"], id: string): string {
  return `request:${kind}:${id}`;
}

export function issueRef({ id, identifier, title, priority }: IssueRef): IssueRef {
  return { id, identifier, title, priority };
}

/** Changes with what a person decides on, and whom that is for. An answer holds for one version only. */
export function versionOf({ ask, words, since, addressee }: AgentRequest): string {
  if (ask.kind === "budget") return fingerprint([ask.policy.amount, ask.policy.windowStart]);
  return fingerprint([
    askSchema.parse(ask),
    words,
    ask.kind === "task" ? 0 : since,
    addressee?.name,
    addressee?.slackId,
  ]);
}

export const VERBS = [
  "answer",
  "accept",
  "decline",
  "approve",
  "reject",
  "revise",
  "send_back",
  "done",
  "raise",
  "keep_paused",
] as const;

export type Verb = (typeof VERBS)[number];

const choiceSchema = z.object({
  verb: z.enum(VERBS),
  /** One for each question or item. A list of checkboxes or tasks is a single one. */
  parts: z.array(z.object({ id: z.string(), optionIds: z.array(z.string()), text: z.string().optional() })),
  note: z.string().optional(),
  cents: z.number().optional(),
});

/** What a person picked and typed. */
export type AnswerChoice = z.output<typeof choiceSchema>;

export const answerSchema = z.object({
  by: z.object({ id: z.string(), name: z.string() }),
  at: z.number(),
  choice: choiceSchema,
  write: pendingWriteSchema,
  /** Set once Paperclip has it. What remains is to see that the agent does. */
  landed: z
    .object({
      /** Paperclip's own stamp. A run that began later has the answer. */
      at: z.number(),
      seenAt: z.number(),
    })
    .optional(),
});

export type SavedAnswer = z.output<typeof answerSchema>;

/** For the kinds that are always about an issue. */
export function issueIdOf({ key, issues: [issue] }: AgentRequest): string {
  if (!issue) throw new Error(`${key} is about no issue`);
  return issue.id;
}
