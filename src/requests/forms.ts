import type * as types from "@slack/types";
import { capitalised, money, plural } from "../base/text.ts";
import type { AskedQuestion, CardOf } from "../paperclip/interactions.ts";
import {
  type Block,
  bytesOf,
  context,
  input,
  option,
  plainText,
  section,
  textArea,
} from "../slack/blocks.ts";
import { type FieldErrors, type Press, select } from "../slack/controls.ts";
import { renderMarkdown } from "../slack/markdown.ts";
import { inline } from "../slack/text.ts";
import type { AgentRequest, AnswerChoice, AskOf, Verb } from "./request.ts";
import { heading, optionList, paragraphs } from "./words.ts";

// Each form stands beside the reading of what is filled in. Options are known by their place.

type Filled = Pick<Press<unknown>, "answers" | "selections">;

export interface Form {
  title: string;
  submit: string;
  blocks: Block[];
  read(filled: Filled): Omit<AnswerChoice, "verb"> & { errors?: FieldErrors };
}

/** One of them is the headline. */
const MOST_BLOCKS = 100;
const MOST_BYTES = 100_000;
/** Paperclip takes no more answers, though an agent may ask 64 questions. */
const MOST_QUESTIONS = 20;
const IN_ONE_LIST = 10;
const LABEL_LENGTH = 75;
const TEXT_BYTES = 9000;
/** Paperclip's column is a 32-bit integer. */
const MOST_CENTS = 2_000_000_000;

export function fitsSlack(request: AgentRequest): boolean {
  const { ask } = request;
  if (ask.kind !== "interaction") return true;
  if (ask.card.kind === "ask_user_questions" && ask.card.payload.questions.length > MOST_QUESTIONS)
    return false;
  const { blocks } = formFor(request, "answer");
  return blocks.length < MOST_BLOCKS && bytesOf(blocks) <= MOST_BYTES;
}

export function formFor(request: AgentRequest, verb: Verb): Form {
  const { ask } = request;
  const card = ask.kind === "interaction" ? ask.card : undefined;
  if (ask.kind === "budget") return budgetForm(ask);
  if (verb !== "answer") return noteForm(request, verb);
  if (card?.kind === "ask_user_questions") return questionsForm(card.payload);
  if (card?.kind === "request_checkbox_confirmation") return checkboxForm(card.payload);
  if (card?.kind === "suggest_tasks") return tasksForm(card.payload, request.words);
  if (card?.kind === "request_item_verdicts") return verdictsForm(card.payload);
  return noteForm(request, verb);
}

function noteForm({ ask, agent }: AgentRequest, verb: Verb): Form {
  const payload = ask.kind === "interaction" ? ask.card.payload : {};
  const asked = "rejectLabel" in payload ? (payload as CardOf<"request_confirmation">) : undefined;
  const wantsChanges = verb === "revise" || verb === "send_back";
  const isRequired = wantsChanges || Boolean(asked?.rejectRequiresReason);
  const name = { revise: "Ask for changes", send_back: "Send back" }[verb as string] ?? capitalised(verb);
  const label = asked?.rejectReasonLabel ?? (wantsChanges ? "What should change?" : "Why?");
  const hire = ask.kind === "approval" && verb === "reject" && ask.hire;
  return {
    title: name,
    submit: shortOr(asked?.rejectLabel, name),
    blocks: [
      ...(hire ? [section(`Rejecting ends the agent *${inline(hire)}*. That cannot be undone.`)] : []),
      input("note", label, TEXT, {
        optional: !isRequired,
        hint: `${agent?.name ?? "Whoever asked"} gets this with your name.`,
      }),
    ],
    read({ answers }) {
      const note = typed(answers.note);
      return { parts: [], note, ...(isRequired && !note && { errors: { note: "Write a few words." } }) };
    },
  };
}

function questionsForm({ questions, submitLabel }: CardOf<"ask_user_questions">): Form {
  const fields = questions.map((question, index) => questionFields(question, index + 1));
  return {
    title: "Answer",
    submit: shortOr(submitLabel, "Send"),
    blocks: fields.flatMap(({ blocks }) => blocks),
    read(filled) {
      const read = fields.map((field) => field.read(filled));
      return {
        parts: read.flatMap(({ parts }) => parts),
        errors: Object.assign({}, ...read.map(({ errors }) => errors)),
      };
    },
  };
}

function questionFields(question: AskedQuestion, number: number): Pick<Form, "blocks" | "read"> {
  const { id, prompt, helpText, required } = question;
  const options = question.options.filter(({ freeText }) => !freeText);
  const freeText = question.options.find((each) => each.freeText);
  const takesText = question.allowOther || freeText !== undefined;
  const [name, textName] = [`question${number}`, `text${number}`];
  const isSingle = question.selectionMode === "single";
  const isLabel = isShort(prompt, 200) && !helpText && areShownWhole(options, isSingle);
  const label = isLabel ? prompt : "Your answer";
  const list = isSingle
    ? pickOne(name, label, options, !required || takesText)
    : tickAny(name, label, options);
  const textLabel = options.length > 0 ? "Or in your own words" : label;
  const above = paragraphs(prompt, helpText, !areShownWhole(options, isSingle) && optionList(options));
  return {
    blocks: [
      ...(isLabel ? [] : agentsWords(above)),
      ...list,
      ...(takesText ? [input(textName, textLabel, TEXT, { optional: !required || options.length > 0 })] : []),
    ],
    read(filled) {
      const optionIds = picked(filled, name, options).map((each) => each.id);
      const text = typed(filled.answers[textName]);
      if (text && freeText && (optionIds.length === 0 || !isSingle)) optionIds.push(freeText.id);
      if (optionIds.length > 0 || text) return { parts: [{ id, optionIds, text }] };
      const field = list[0]?.block_id ?? textName;
      return { parts: [], ...(required && { errors: { [field]: "This question needs an answer." } }) };
    },
  };
}

function checkboxForm(payload: CardOf<"request_checkbox_confirmation">): Form {
  const { prompt, detailsMarkdown, options, minSelected: least, maxSelected: most } = payload;
  const limits = [least > 0 && `at least ${least}`, most !== null && `at most ${most}`].filter(Boolean);
  const label = limits.length > 0 ? `Tick ${limits.join(" and ")}` : "Tick any";
  return {
    title: "Answer",
    submit: shortOr(payload.acceptLabel, "Send"),
    blocks: [
      ...agentsWords(paragraphs(prompt, detailsMarkdown, !areShownWhole(options) && optionList(options))),
      ...tickAny("options", label, options, payload.defaultSelectedOptionIds),
    ],
    read(filled) {
      const optionIds = picked(filled, "options", options).map(({ id }) => id);
      const isAllowed = optionIds.length >= least && optionIds.length <= (most ?? options.length);
      const errors = isAllowed ? undefined : { options: `${label}. You ticked ${optionIds.length}.` };
      return { parts: [{ id: "options", optionIds }], errors };
    },
  };
}

function tasksForm({ tasks }: CardOf<"suggest_tasks">, words: string): Form {
  const options = tasks.map((task, index) => ({
    ...task,
    id: task.clientKey,
    label: `${index + 1}. ${task.title}`,
    description: null,
  }));
  return {
    title: "Suggested tasks",
    submit: "Start these",
    blocks: [
      ...agentsWords(words),
      section("The tasks that you tick become issues and start at once. The others are dropped."),
      ...tickAny("tasks", "Start these tasks", options),
    ],
    read(filled) {
      const chosen = picked(filled, "tasks", options);
      const optionIds = chosen.map(({ id }) => id);
      const orphan = chosen.find(
        ({ parentClientKey }) => parentClientKey && !optionIds.includes(parentClientKey),
      );
      const parent = orphan && options.findIndex(({ id }) => id === orphan.parentClientKey) + 1;
      const problem = orphan
        ? `Task ${options.indexOf(orphan) + 1} is part of task ${parent}, so tick that too.`
        : chosen.length === 0 && "Tick at least one, or close this and press Decline.";
      return { parts: [{ id: "tasks", optionIds }], errors: problem ? { tasks: problem } : undefined };
    },
  };
}

function verdictsForm(payload: CardOf<"request_item_verdicts">): Form {
  const { items, requireReasonOn } = payload;
  const verdicts = payload.verdicts.map((id) => ({ id, label: capitalised(id) }));
  const hint = requireReasonOn.length > 0 ? `Needed to ${requireReasonOn.join(" or ")}.` : undefined;
  return {
    title: "Answer",
    submit: "Send",
    blocks: [
      ...agentsWords(paragraphs(payload.prompt, payload.detailsMarkdown)),
      ...items.flatMap(({ label, description, previewMarkdown, href }, index) => {
        const isLabel = !description && !previewMarkdown && !href;
        return [
          ...(isLabel ? [] : agentsWords(paragraphs(heading(label), description, previewMarkdown, href))),
          ...pickOne(`verdict${index + 1}`, isLabel ? label : "Your verdict", verdicts, false),
          input(`reason${index + 1}`, payload.reasonLabel ?? "Reason", LINE, {
            optional: true,
            hint,
          }),
        ];
      }),
    ],
    read(filled) {
      const errors: FieldErrors = {};
      const parts = items.map(({ id }, index) => {
        const [verdict] = picked(filled, `verdict${index + 1}`, verdicts);
        const text = typed(filled.answers[`reason${index + 1}`]);
        if (!verdict) errors[`verdict${index + 1}`] = "Choose one.";
        else if (!text && requireReasonOn.includes(verdict.id))
          errors[`reason${index + 1}`] = `Say why you ${verdict.id} this one.`;
        return { id, optionIds: verdict ? [verdict.id] : [], text };
      });
      return { parts, errors };
    },
  };
}

function budgetForm({ policy }: AskOf<"budget">): Form {
  const spent = policy.observedAmount;
  const stays =
    policy.windowKind === "lifetime" ? "It is for all time, not for a month." : "It stays for later months.";
  return {
    title: "Raise budget",
    submit: "Raise and resume",
    blocks: [
      input("amount", "New total, in dollars", LINE, {
        hint: `The whole budget, not what is added. ${stays} The stopped work starts again.`,
      }),
    ],
    read({ answers }) {
      const { cents, problem } = readAmount(answers.amount, spent);
      return { parts: [], cents, errors: problem ? { amount: problem } : undefined };
    },
  };
}

/** A budget as someone typed it, and why it will not do, if so. */
export function readAmount(text: string | undefined, spent: number): { cents?: number; problem?: string } {
  const cents = centsIn(text ?? "");
  if (cents === undefined) return { problem: "Write an amount in dollars, such as 75 or 1,200.50." };
  if (cents <= spent) return { cents, problem: `It must be more than the ${money(spent)} already spent.` };
  return cents > MOST_CENTS ? { cents, problem: `Paperclip takes at most ${money(MOST_CENTS)}.` } : { cents };
}

/** "1.200" could be a thousand times off, so it is no amount. */
function centsIn(text: string): number | undefined {
  const bare = text.replace(/\s|\$|usd|dollars?/gi, "");
  const [, whole, fraction = ""] = /^(\d+|[1-9]\d{0,2}(?:,\d{3})+)(?:[.,](\d{1,2}))?$/.exec(bare) ?? [];
  return whole ? Number(whole.replaceAll(",", "") + fraction.padEnd(2, "0")) : undefined;
}

type Option = { id: string; label: string; description?: string | null };

/** With the name that Kiki adds, it must fit Paperclip's 4,000 characters. */
const TEXT = textArea(3000);
const LINE: types.PlainTextInput = { type: "plain_text_input", max_length: 3000 };

function typed(text: string | undefined): string | undefined {
  return text?.replaceAll("\0", "").trim() || undefined;
}

/** What was typed into any of these forms, to be given back when the request is no longer there to say. */
export function typedIn({ answers }: Filled): string[] {
  return Object.entries(answers).flatMap(
    ([name, text]) => (/^(note|text|reason)/.test(name) && typed(text)) || [],
  );
}

export function isShort(text: string | null | undefined, most: number): boolean {
  return !text || (text.length <= most && !text.includes("\n"));
}

function shortOr(label: string | null | undefined, fallback: string): string {
  return label && isShort(label, 24) ? label : fallback;
}

function agentsWords(markdown: string): Block[] {
  const { blocks, isCut } = renderMarkdown(markdown, TEXT_BYTES);
  return isCut ? [...blocks, context("✂️ The rest is under *Read all*, in the message.")] : blocks;
}

/** Otherwise the options are numbered, and listed in full above. A menu has no room for descriptions. */
function areShownWhole(options: Option[], isSingle = false): boolean {
  const room = isSingle && options.length > IN_ONE_LIST ? 0 : LABEL_LENGTH;
  return options.every(
    ({ label, description }) => isShort(label, LABEL_LENGTH) && isShort(description, room),
  );
}

function slackOptions(options: Option[], isSingle: boolean): types.PlainTextOption[] {
  const isWhole = areShownWhole(options, isSingle);
  return options.map(({ label, description }, index) => ({
    ...option(isWhole || /^\d+\. /.test(label) ? label : `${index + 1}. ${label}`, String(index)),
    ...(isWhole && description && { description: plainText(description, LABEL_LENGTH) }),
  }));
}

function pickOne(name: string, label: string, options: Option[], optional: boolean): types.InputBlock[] {
  if (options.length === 0) return [];
  const listed = slackOptions(options, true);
  const element: types.InputBlockElement =
    listed.length > IN_ONE_LIST ? select("Choose one", listed) : { type: "radio_buttons", options: listed };
  return [input(name, label, element, { optional })];
}

/** Slack's checkboxes come ten at a time. */
function tickAny(name: string, label: string, options: Option[], ticked: string[] = []): types.InputBlock[] {
  const listed = slackOptions(options, false);
  return Array.from({ length: Math.ceil(listed.length / IN_ONE_LIST) }, (_, index) => {
    const first = index * IN_ONE_LIST;
    const some = listed.slice(first, first + IN_ONE_LIST);
    const initial = some.filter(({ value }) => ticked.includes(options[Number(value)]?.id ?? ""));
    return input(
      index === 0 ? name : `${name}_${index + 1}`,
      index === 0 ? label : `${first + 1} to ${first + some.length} of ${plural(listed.length, "choice")}`,
      { type: "checkboxes", options: some, ...(initial.length > 0 && { initial_options: initial }) },
      { optional: true },
    );
  });
}

function picked<T extends Option>({ answers, selections }: Filled, name: string, options: T[]): T[] {
  const lists = Object.entries(selections).filter(
    ([field]) => field === name || field.startsWith(`${name}_`),
  );
  const places = new Set([answers[name], ...lists.flatMap(([, values]) => values ?? [])]);
  return options.filter((_, index) => places.has(String(index)));
}
