import { findMessage } from "../../db/messages.ts";
import { findRequest } from "../../db/requests.ts";
import { andList } from "../base/text.ts";
import { timeOfTs } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { refusalForPress } from "../notices/audience.ts";
import { standingNotices } from "../notices/notices.ts";
import type { AskedQuestion } from "../paperclip/interactions.ts";
import { takeAnswer } from "../requests/answer.ts";
import { controlsFor } from "../requests/controls.ts";
import { type Recorded, recordedIn } from "../requests/record.ts";
import type { Content } from "../slack/blocks.ts";
import { inline } from "../slack/text.ts";
import { answerInThread, type Heard, IS_UNDER_WAY, keyOf, settled, withoutFiles } from "./heard.ts";
import { answerIn } from "./reading.ts";

// Typed words as the answer to an agent's question.

export type OpenQuestion = Pick<Recorded, "row"> & { question?: AskedQuestion };

/** The issue's only open request, if it is one question that was asked before the words, and is theirs to answer. */
export async function openQuestion(
  ctx: CompanyContext,
  heard: Heard,
  issueId: string,
): Promise<OpenQuestion | undefined> {
  const begun = (await findMessage(ctx, keyOf(heard)))?.content.payload?.[IS_UNDER_WAY];
  const [notice, another] = await standingNotices(ctx, { prefix: "request:interaction:", issueId });
  const key = begun ? String(begun) : !another && notice?.key;
  const row = key ? await findRequest(ctx, key) : undefined;
  if (!row) return undefined;
  const request = recordedIn(row)?.request;
  const question = request && onlyQuestionOf(request);
  if (begun) return { row, question };
  const typedAt = Number(timeOfTs(heard.ts)) + ctx.paperclip.clockSkew;
  if (!request || !question || row.answer || request.since > typedAt) return undefined;
  const refusal = await refusalForPress(ctx, heard.user, controlsFor(request).form.access, row.key, {
    issueId,
  });
  return refusal ? undefined : { row, question };
}

function onlyQuestionOf({ ask }: Recorded["request"]): AskedQuestion | undefined {
  const questions =
    ask.kind === "interaction" && ask.card.kind === "ask_user_questions" ? ask.card.payload.questions : [];
  return questions.length === 1 ? questions[0] : undefined;
}

/** Returns what to tell the person. */
export async function answerQuestion(
  ctx: CompanyContext,
  heard: Heard,
  { row, question }: OpenQuestion,
  words: string,
): Promise<string | Content> {
  if (!question) return settled(`That question is settled. ${row.outcome ?? ""}`);
  const choice = answerIn(words, question);
  if (!choice) {
    const labels = andList(question.options.map(({ label }) => `“${inline(label, 60)}”`));
    return `Your words were not sent, as the agent's question takes only its own choices: ${labels}. Type one, or use its buttons.`;
  }
  // Saved first: after a crash the question may be closed, and the words would be sent again as a reply.
  await answerInThread(ctx, heard, {
    text: "Kiki is passing on your answer.",
    payload: { [IS_UNDER_WAY]: row.key },
  });
  const value = { key: row.key, version: row.version, verb: "answer" as const };
  const press = { id: keyOf(heard), ctx, userId: heard.user, value, answers: {}, selections: {} };
  const declined = await takeAnswer(press, () => choice);
  if (declined) return settled(declined);
  const saved = recordedIn(await findRequest(ctx, row.key))?.answer;
  const state =
    saved && !saved.landed
      ? "Paperclip has not confirmed it yet. Kiki sends it once, and tells you if that fails."
      : "Paperclip has it.";
  return settled(`Kiki took that as your answer to the agent's question. ${state}${withoutFiles(heard)}`);
}
