import { z } from "zod";
import type { Subject } from "../projects/belonging.ts";
import { type Access, Control } from "../slack/controls.ts";
import { type AgentRequest, VERBS } from "./request.ts";

const shownSchema = z.object({ key: z.string(), version: z.string() });

/** `option` is the place of a question's option, since an id can be too long for a button. */
const answeringSchema = shownSchema.extend({ verb: z.enum(VERBS), option: z.int().optional() });

/** A request, as the person saw it. */
export type Shown = z.output<typeof shownSchema>;
export type Answering = z.output<typeof answeringSchema>;

export interface AnswerControls {
  /** Answers at once. */
  button: Control<Answering>;
  formButton: Control<Answering>;
  form: Control<Answering>;
}

/** A request belongs where its notice does. */
function aboutRequest({ key }: Shown): Subject {
  return { incident: key };
}

function answerControls(id: string, access: Access): AnswerControls {
  return {
    button: new Control(id, access, answeringSchema, aboutRequest),
    formButton: new Control(`${id}_open`, access, answeringSchema, aboutRequest),
    form: new Control(`${id}_form`, access, answeringSchema, aboutRequest),
  };
}

export const requestControls = answerControls("request", "answer");
export const questionControls = answerControls("question", "change");
export const askButton = new Control("request_ask", "change", shownSchema, aboutRequest);
export const askForm = new Control("request_ask_form", "change", shownSchema, aboutRequest);
export const readRequestButton = new Control("request_read", "read", shownSchema, aboutRequest);

/** Leads may also answer a question, unless it is for one person. */
export function controlsFor({ ask, addressee }: AgentRequest): AnswerControls {
  const isQuestion = ask.kind === "interaction" && ask.card.kind === "ask_user_questions";
  return isQuestion && !addressee?.slackId ? questionControls : requestControls;
}
