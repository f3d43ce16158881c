import { z } from "zod";
import type { AwaitedRow, NewAwaited } from "../../db/awaited-words.ts";
import type { Payload } from "../../db/schema/messages.ts";
import type { WorkCard, WorkIssue } from "../../db/work.ts";
import { shorten } from "../base/text.ts";

// A card's metadata holds what Kiki needs to carry on with it after losing the database.

const stateSchema = z.object({
  work_issue: z.string(),
  identifier: z.string(),
  title: z.string(),
  status: z.string(),
  /** Apart by spaces, as are the questions `asked`. */
  followers: z.string().default(""),
  asked_by: z.string().optional(),
  answer_only: z.boolean().default(false),
  dm_of: z.string().optional(),
  told_until: z.number().optional(),
  accepted_doubt: z.string().optional(),
  asked: z.string().default(""),
});

export type CardState = z.output<typeof stateSchema>;

export function cardStateIn(payload: unknown): CardState | undefined {
  return stateSchema.safeParse(payload).data;
}

export function cardPayload(
  { snapshot, askedBy, answerOnly, toldUntil, acceptedDoubt }: WorkIssue,
  { followerIds, dmOf }: Pick<WorkCard, "followerIds" | "dmOf">,
  questions: AwaitedRow[],
): Payload {
  const state: Record<keyof CardState, Payload[string] | null | undefined> = {
    work_issue: snapshot.id,
    identifier: snapshot.identifier,
    title: shorten(snapshot.title, 200),
    status: snapshot.status,
    followers: followerIds.join(" "),
    asked_by: askedBy,
    answer_only: answerOnly,
    dm_of: dmOf,
    told_until: toldUntil?.getTime(),
    accepted_doubt: acceptedDoubt,
    asked: packQuestions(questions),
  };
  return Object.fromEntries(Object.entries(state).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

/** Those that an agent has been given. */
export function packQuestions(questions: AwaitedRow[]): string {
  return questions
    .flatMap(({ key, userId, since, question }) =>
      question?.task ? [key, userId, Number(since), question.task.id, question.task.identifier].join() : [],
    )
    .join(" ");
}

export function unpackQuestions(
  packed: string,
  { issueId, card, about }: { issueId: string; card: string; about: string },
): NewAwaited[] {
  return packed.split(" ").flatMap((one) => {
    const [key, userId, askedAt, id, identifier] = one.split(",");
    if (!key || !userId || !id || !identifier) return [];
    const since = new Date(Number(askedAt));
    const asked = { about, subject: "issue" as const, text: "", task: { id, identifier } };
    return {
      key,
      issueId,
      userId,
      since,
      place: { threadOf: card },
      question: asked,
      sourceId: id,
      lookAt: since,
    };
  });
}
