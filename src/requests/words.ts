import { payloadWithoutSecrets, withoutSecrets } from "../base/secrets.ts";
import { andList, capitalised, dollars, money, oneLine, plural } from "../base/text.ts";
import type { Approval, StandaloneDecision } from "../paperclip/approvals.ts";
import type { CardOf, Interaction, InteractionCard } from "../paperclip/interactions.ts";
import type { AnswerChoice, Ask } from "./request.ts";

// What an agent asked, as one Markdown text; and what a person answered, as plain text.

type NameOf = (agentId: string) => string | undefined;
type Part = string | null | undefined | false;

export function paragraphs(...parts: Part[]): string {
  return parts.filter((part) => typeof part === "string" && part.trim()).join("\n\n");
}

/** Labels and titles are plain text, in which `__init__` or `*` must not turn into formatting. */
function plain(text: string): string {
  return oneLine(text, Number.POSITIVE_INFINITY).replace(/[\\`*_[\]<>~#|&!]/g, "\\$&");
}

export function heading(text: string | null): Part {
  return text?.trim() && `**${plain(text)}**`;
}

export function optionList(options: readonly { label: string; description?: string | null }[]): string {
  return options
    .map(({ label, description }, index) => {
      return `${index + 1}. ${plain(label)}${description ? `: ${plain(description)}` : ""}`;
    })
    .join("\n");
}

export function subjectOf(...candidates: unknown[]): string | undefined {
  const text = candidates.find(
    (candidate): candidate is string => typeof candidate === "string" && candidate.trim() !== "",
  );
  return text && oneLine(withoutSecrets(text), 150);
}

export function wordsOfInteraction({ title, summary, card }: Interaction, nameOf: NameOf): string {
  return paragraphs(heading(title), summary, wordsOfCard(card, title, nameOf));
}

function wordsOfCard({ kind, payload }: InteractionCard, title: string | null, nameOf: NameOf): string {
  switch (kind) {
    case "ask_user_questions":
      return paragraphs(
        payload.title !== title && heading(payload.title),
        ...payload.questions.flatMap(({ prompt, helpText, options }) => [
          prompt,
          helpText,
          optionList(options.filter(({ freeText }) => !freeText)),
        ]),
      );
    case "request_confirmation":
      return paragraphs(
        wordsOfPrompt(payload),
        payload.toolAction?.previewMarkdown,
        payload.secretProposal?.justification,
      );
    case "request_checkbox_confirmation":
      return paragraphs(wordsOfPrompt(payload), optionList(payload.options));
    case "suggest_tasks":
      // Also those that Paperclip hides in its preview, since they would start like the others.
      return paragraphs(
        ...payload.tasks.flatMap((task, index) => {
          const parent = payload.tasks.findIndex(({ clientKey }) => clientKey === task.parentClientKey);
          const agent = task.assigneeAgentId && nameOf(task.assigneeAgentId);
          const facts = [
            task.priority,
            agent ? `for ${plain(agent)}` : "for no agent yet",
            parent >= 0 && `part of ${parent + 1}`,
          ];
          const line = [heading(`${index + 1}. ${task.title}`), ...facts].filter(Boolean).join(" · ");
          return [line, task.description];
        }),
      );
    case "request_item_verdicts":
      return paragraphs(
        wordsOfPrompt(payload),
        ...payload.items.flatMap(({ label, description, previewMarkdown, href }, index) => [
          heading(`${index + 1}. ${label}`),
          description && plain(description),
          previewMarkdown,
          href,
        ]),
      );
    case "connection_intent":
      return `Connect ${plain(payload.serviceName)}`;
    case "unreadable":
      return payload.prompt ?? "";
  }
}

function wordsOfPrompt(
  payload: Pick<CardOf<"request_confirmation">, "prompt" | "detailsMarkdown" | "target">,
): string {
  const { prompt, detailsMarkdown, target } = payload;
  const isElsewhere = target && target.type !== "issue_document";
  return paragraphs(
    prompt,
    detailsMarkdown,
    isElsewhere && [target.label, target.href].filter(Boolean).join(": "),
  );
}

/** A hire's settings hold its environment, where any value can be a secret. */
const HIRE_FIELDS = ["name", "title", "role", "capabilities", "adapterType"];

/** Paperclip's database reorders a payload's fields. These are the ones that its skill teaches. */
const FIRST_FIELDS = ["title", "summary", "plan", "recommendedAction", "risks"];

export function wordsOfApproval({ type, payload }: Approval, nameOf: NameOf): string {
  if (type !== "hire_agent") {
    const names = new Set([...FIRST_FIELDS, ...Object.keys(payload)]);
    return wordsOfFields(Object.fromEntries([...names].map((name) => [name, payload[name]])));
  }
  const { reportsTo, budgetMonthlyCents: cents } = payload;
  return wordsOfFields({
    ...Object.fromEntries([...HIRE_FIELDS, "summary", "reason"].map((name) => [name, payload[name]])),
    reportsTo: typeof reportsTo === "string" ? nameOf(reportsTo) : undefined,
    monthlyBudget: typeof cents === "number" && cents > 0 ? dollars(cents / 100) : "no limit",
  });
}

function wordsOfFields(fields: Record<string, unknown>): string {
  const given = Object.entries(fields).filter(([, value]) => value != null && value !== "");
  const safe = payloadWithoutSecrets(Object.fromEntries(given)) as Record<string, unknown>;
  return paragraphs(
    ...Object.entries(safe).map(([name, value]) => {
      if (typeof value === "string" && name === "title") return heading(value);
      if (typeof value === "string" && (name === "summary" || name === "plan")) return value;
      const label = capitalised(
        name
          .replace(/(?<=[a-z])(?=[A-Z])|_/g, " ")
          .toLowerCase()
          .trim(),
      );
      return `${heading(`${label}:`)}${wordsOfValue(value)}`;
    }),
  );
}

function wordsOfValue(value: unknown): string {
  if (typeof value !== "object") return `${String(value).includes("\n") ? "\n\n" : " "}${value}`;
  if (Array.isArray(value) && value.every((item) => typeof item === "string"))
    return value.map((item) => `\n- ${item}`).join("");
  return `\n\n${JSON.stringify(value, null, 2).replace(/^/gm, "    ")}`;
}

export function wordsOfDecision({ title, body, options }: StandaloneDecision): string {
  return paragraphs(heading(title), body, optionList(options));
}

export function pastTense({ verb, parts, cents = 0 }: AnswerChoice, ask: Ask): string {
  const picked = parts[0]?.optionIds.length ?? 0;
  const tasks = ask.kind === "interaction" && ask.card.kind === "suggest_tasks" && ask.card.payload.tasks;
  return {
    answer: tasks ? `accepted ${picked} of ${plural(tasks.length, "task")}` : "answered",
    accept: "accepted",
    decline: "declined",
    approve: "approved",
    reject: "rejected",
    revise: "asked for changes",
    send_back: "sent it back",
    done: "marked it done",
    raise: `raised the budget to ${money(cents)}`,
    keep_paused: "kept it paused",
  }[verb];
}

/** What was picked and typed, with the question or item that each is for. */
export function answerLines({ parts, note }: AnswerChoice, ask: Ask): { about?: string; said: string }[] {
  const card = ask.kind === "interaction" ? ask.card : undefined;
  const lines = parts.map(({ id, optionIds, text }) => {
    const labels = (options: { id: string; label: string }[]): string[] =>
      options.filter((option) => optionIds.includes(option.id)).map(({ label }) => label);
    switch (card?.kind) {
      case "ask_user_questions": {
        const question = card.payload.questions.find((each) => each.id === id);
        const picked = labels(question?.options.filter(({ freeText }) => !freeText) ?? []);
        return { about: question?.prompt, said: [andList(picked), text].filter(Boolean).join(". ") };
      }
      case "request_checkbox_confirmation":
        return { said: andList(labels(card.payload.options)) || "None of them" };
      case "suggest_tasks":
        return {
          said: andList(
            labels(card.payload.tasks.map((task) => ({ id: task.clientKey, label: task.title }))),
          ),
        };
      case "request_item_verdicts": {
        const item = card.payload.items.find((each) => each.id === id);
        return { about: item?.label, said: [capitalised(optionIds.join()), text].filter(Boolean).join(". ") };
      }
      default:
        return { said: text ?? "" };
    }
  });
  return [...lines, { said: note ?? "" }].filter(({ said }) => said);
}

/** The same as one text. */
export function answerText(choice: AnswerChoice, ask: Ask): string {
  return answerLines(choice, ask)
    .map(({ about, said }) => (about ? `${subjectOf(about)} → ${said}` : said))
    .join("\n");
}
