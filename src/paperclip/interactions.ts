import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { orNull } from "./fields.ts";

// An interaction is an agent's card on an issue: questions, a confirmation, and the like.
// What these schemas give is stored as JSON and parsed again, so times stay strings.

const text = orNull(z.string());
const labelled = z.object({ id: z.string(), label: z.string(), description: text });

const questionSchema = z.object({
  id: z.string(),
  prompt: z.string(),
  helpText: text,
  selectionMode: z.enum(["single", "multi"]),
  required: z.boolean().default(false),
  allowOther: z.boolean().default(false),
  options: z.array(labelled.extend({ freeText: z.boolean().default(false) })),
});

/** What is being confirmed. With the type `issue_document`, one revision of a document. */
const targetSchema = z.object({
  type: z.string(),
  key: z.string(),
  issueId: text,
  revisionId: text,
  label: text,
  href: text,
});

const promptSchema = z.object({ prompt: z.string(), detailsMarkdown: text, target: orNull(targetSchema) });

const confirmationSchema = promptSchema.extend({
  acceptLabel: text,
  rejectLabel: text,
  rejectRequiresReason: z.boolean().default(false),
  rejectReasonLabel: text,
});

const taskSchema = z.object({
  clientKey: z.string(),
  parentClientKey: text,
  title: z.string(),
  description: text,
  priority: text,
  assigneeAgentId: text,
});

const cardSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("ask_user_questions"),
    payload: z.object({ title: text, submitLabel: text, questions: z.array(questionSchema) }),
  }),
  z.object({
    kind: z.literal("request_confirmation"),
    payload: confirmationSchema.extend({
      /** Accepting runs the tool. */
      toolAction: orNull(z.object({ toolDisplayName: z.string(), previewMarkdown: z.string() })),
      /** Accepting binds the secret. */
      secretProposal: orNull(z.object({ justification: z.string() })),
    }),
  }),
  z.object({
    kind: z.literal("request_checkbox_confirmation"),
    payload: confirmationSchema.extend({
      options: z.array(labelled),
      defaultSelectedOptionIds: z.array(z.string()).default([]),
      minSelected: z.number().default(0),
      maxSelected: orNull(z.number()),
    }),
  }),
  z.object({ kind: z.literal("suggest_tasks"), payload: z.object({ tasks: z.array(taskSchema) }) }),
  z.object({
    kind: z.literal("request_item_verdicts"),
    payload: promptSchema.extend({
      items: z.array(labelled.extend({ previewMarkdown: text, href: text })),
      verdicts: z.array(z.string()).default(["approve", "reject"]),
      requireReasonOn: z.array(z.string()).default(["reject"]),
      reasonLabel: text,
    }),
  }),
  z.object({ kind: z.literal("connection_intent"), payload: z.object({ serviceName: z.string() }) }),
  /** A kind of a later release, or a payload that Kiki cannot read. */
  z.object({ kind: z.literal("unreadable"), payload: z.object({ prompt: text.catch(null) }) }),
]);

export type InteractionCard = z.output<typeof cardSchema>;
export type CardOf<Kind> = Extract<InteractionCard, { kind: Kind }>["payload"];
export type AskedQuestion = z.output<typeof questionSchema>;
export { cardSchema as interactionCardSchema };

const resultSchema = z.object({
  outcome: text,
  expirationReason: text,
  reason: text,
  rejectionReason: text,
  summaryMarkdown: text,
  answers: orNull(
    z.array(z.object({ questionId: z.string(), optionIds: z.array(z.string()), otherText: text })),
  ),
  selectedOptionIds: orNull(z.array(z.string())),
  createdTasks: orNull(z.array(z.object({ clientKey: z.string(), identifier: text }))),
  items: orNull(z.array(z.object({ id: z.string(), verdict: z.string(), reason: text }))),
});

const interactionSchema = z
  .object({
    id: z.string(),
    status: z.string(),
    kind: z.string(),
    payload: z.record(z.string(), z.unknown()).catch({}),
    title: text,
    summary: text,
    createdByAgentId: text,
    createdByUserId: text,
    addresseeAgentId: text,
    addresseeUserId: text,
    effectiveResolverPolicy: text,
    resolvedByAgentId: text,
    resolvedByUserId: text,
    result: orNull(resultSchema).catch(null),
    createdAt: z.string(),
    resolvedAt: text,
  })
  .transform(({ kind, payload, ...rest }) => ({
    ...rest,
    card: cardSchema.safeParse({ kind, payload }).data ?? cardSchema.parse({ kind: "unreadable", payload }),
  }));

export type Interaction = z.output<typeof interactionSchema>;

/** Older releases have none. */
export async function listInteractions(paperclip: Paperclip, issueId: string): Promise<Interaction[]> {
  const read = paperclip.get(`/issues/${issueId}/interactions`, z.array(interactionSchema));
  return (await unlessMissing(read)) ?? [];
}

export type InteractionAnswer =
  | {
      verb: "respond";
      answers: { questionId: string; optionIds: string[]; otherText?: string }[];
      summaryMarkdown: string;
    }
  | { verb: "accept"; selectedOptionIds?: string[]; selectedClientKeys?: string[] }
  | { verb: "reject"; reason: string }
  | { verb: "verdicts"; verdicts: { id: string; verdict: string; reason: string }[] };

/** A second answer gets 409, but for verdicts: those that came second are dropped in silence. */
export function answerInteraction(
  paperclip: Paperclip,
  issueId: string,
  interactionId: string,
  { verb, ...body }: InteractionAnswer,
): Promise<Interaction> {
  const path = `/issues/${issueId}/interactions/${interactionId}/${verb}`;
  return paperclip.send("POST", path, body, interactionSchema);
}

const revisionsSchema = z.array(z.object({ id: z.string(), body: z.string() }));

/** The text of a document as it was at one revision. */
export async function readRevision(
  paperclip: Paperclip,
  { issueId, key, revisionId }: { issueId: string; key: string; revisionId: string },
): Promise<string | undefined> {
  const path = `/issues/${issueId}/documents/${encodeURIComponent(key)}/revisions`;
  const revisions = await unlessMissing(paperclip.get(path, revisionsSchema));
  return revisions?.find(({ id }) => id === revisionId)?.body;
}
