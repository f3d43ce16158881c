import { z } from "zod";
import { jsonIn, oneLine } from "../base/text.ts";
import { NotFromPaperclip, outcomeOfStatus, PaperclipError } from "./error.ts";
import { ifReadable, problemIn, textIfReadable } from "./fields.ts";

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

const errorBody = z
  .object({
    error: textIfReadable,
    code: textIfReadable,
    details: ifReadable(z.object({ code: z.string() })),
  })
  .catch({ error: null, code: null, details: null });

export const NO_ROUTE = "API route not found";
/** Paperclip names what it lacks. A proxy says "Not Found", or speaks of a page, a route or a resource. */
const NO_RECORD =
  /^[\w -]*\b(agent|approval|attachment|budget|challenge|comment|company|decision|document|hold|instructions|interaction|issue|key|project|recovery|revision|routine|run|workspace)\b[\w -]* not (found|configured)\b/i;

/** What a 404 in Paperclip's own words says is missing. Undefined for any other answer. */
export function missingIn({ status, text }: Answer): "route" | "record" | undefined {
  if (status !== 404) return undefined;
  const words = errorBody.parse(jsonIn(text)).error ?? "";
  if (words === NO_ROUTE) return "route";
  return NO_RECORD.test(words) ? "record" : undefined;
}

export function refusesHost({ status, text }: Answer): boolean {
  return status === 403 && /\bis not allowed for this Paperclip instance\b/.test(text);
}

export function parseAnswer<T>(request: string, answer: Answer, schema: z.ZodType<T>): T {
  const body = jsonIn(answer.text);
  if (answer.status >= 300) throw errorIn(request, answer, errorBody.parse(body));
  return parseBody(request, body, schema, answer.status);
}

export function parseBody<T>(request: string, body: unknown, schema: z.ZodType<T>, status = 200): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new PaperclipError(request, `unexpected reply: ${problemIn(result.error)}`, "unknown", status);
}

function errorIn(
  request: string,
  answer: Answer,
  { error, code, details }: z.output<typeof errorBody>,
): PaperclipError {
  const { status } = answer;
  const outcome = outcomeOfStatus(status);
  // Paperclip gives a reason with each refusal. What is too large stays so, whoever says it.
  const isItsOwn = status === 404 ? missingIn(answer) : error !== null || status === 413;
  if ((outcome === "refused" || status === 401) && !isItsOwn) return new NotFromPaperclip(request, status);
  const reason = oneLine(error ?? "no reason given", 500);
  return new PaperclipError(request, reason, outcome, status, details?.code ?? code ?? undefined);
}
