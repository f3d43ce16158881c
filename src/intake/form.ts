import { randomUUID } from "node:crypto";
import type * as types from "@slack/types";
import type { Draft } from "../../db/drafts.ts";
import { UserError } from "../base/errors.ts";
import { shorten, withoutControls } from "../base/text.ts";
import { PRIORITIES } from "../config/notice-settings.ts";
import type { CompanyContext } from "../context.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { context, input, option, plainSection, plainText, section, textArea } from "../slack/blocks.ts";
import { isDirectChannel } from "../slack/channels.ts";
import type { CommandRequest } from "../slack/commands/subcommand.ts";
import { type FieldErrors, type Press, type Reply, type ShortcutUse, select } from "../slack/controls.ts";
import { withTyped } from "../slack/give-back.ts";
import { explainFailure } from "../slack/private-reply.ts";
import { inline } from "../slack/text.ts";
import { asRead, plainWords } from "../slack/threads.ts";
import { agentOptions, agentsFor } from "../steering/agents.ts";
import { type DraftValue, draftForm } from "./controls.ts";
import { VERBS, whatGoesAlong } from "./draft-message.ts";
import { type Idea, makeDraft, readChoices } from "./drafts.ts";
import { giveDraft, ownDraft, tooLate } from "./give.ts";
import { type Choices, TITLE_LIMIT, titleOf } from "./suggest.ts";

// The one form behind the shortcut, `/kiki new`, New work… and Edit….

type Opener = Pick<Press<unknown>, "ctx" | "userId" | "openForm">;

const TITLE = "New work";
/** All that a field of Slack's holds. */
const WORDS_LIMIT = 3000;

export function formOf(
  ctx: CompanyContext,
  draft: Pick<Draft, "key" | "verb" | "outline" | "told">,
  choices: Choices,
): types.ModalView {
  const { key, verb, outline } = draft;
  const menu = (options: types.PlainTextOption[], chosen?: string): types.StaticSelect => ({
    ...select("Choose", options),
    initial_option: options.find(({ value }) => value === chosen),
  });
  const projects = choices.projects.map(({ id, name }) => option(name, id));
  const agents = agentOptions(agentsFor(choices.agents, outline.project?.id));
  if (verb === "start" && agents.length === 0)
    return saying(ctx, "No agent can run now. Resume or hire one in Paperclip.", outline.words);
  const answerOnly = [option("Only answer, change nothing", "yes")];
  const isLong = outline.words.length > WORDS_LIMIT;
  const blocks = [
    input("title", "What is to be done?", {
      type: "plain_text_input",
      max_length: TITLE_LIMIT,
      initial_value: outline.title || undefined,
    }),
    isLong
      ? context("Your words are too long for this form, and go along as you typed them.")
      : input(
          "words",
          "More, in your words",
          {
            ...textArea(WORDS_LIMIT),
            initial_value: outline.words === outline.title ? undefined : outline.words || undefined,
          },
          { optional: true },
        ),
    verb === "start" && input("agent", "Agent", menu(agents, outline.agent?.id)),
    projects.length > 0 &&
      input("project", "Project", menu(projects, outline.project?.id), { optional: true }),
    input(
      "priority",
      "Priority",
      menu(
        PRIORITIES.map((priority) => option(priority, priority)),
        outline.priority,
      ),
    ),
    input(
      "answerOnly",
      "Is it a question?",
      {
        type: "checkboxes",
        options: answerOnly,
        initial_options: outline.answerOnly ? answerOnly : undefined,
      },
      { optional: true },
    ),
    ...whatGoesAlong(ctx, draft),
    verb === "propose" &&
      context(
        `Your words are shown for a decision in ${ctx.company.projects.some(({ channelId }) => channelId) ? "the project's channel" : `<#${ctx.company.channelId}>`}, and you hear what comes of it.`,
      ),
  ];
  return draftForm.form(
    ctx.company.id,
    { key },
    { title: TITLE, submit: VERBS[verb], blocks: blocks.flatMap((block) => block || []) },
  );
}

function saying({ company }: CompanyContext, text: string, typed = ""): types.ModalView {
  const blocks = [section(text), ...(typed ? [context("What you wrote:"), plainSection(typed)] : [])];
  return {
    type: "modal",
    title: plainText(TITLE, 24),
    private_metadata: JSON.stringify({ company: company.id }),
    blocks,
  };
}

/** Slack gives a form 3 s to open, so it is filled afterwards. */
async function open(
  { ctx, openForm }: Opener,
  load: () => Promise<{ draft: Draft; choices: Choices }>,
  typed?: string,
): Promise<undefined> {
  const replace = await openForm(saying(ctx, "Looking up the agents that can run…"));
  const form = await load().then(
    ({ draft, choices }) => formOf(ctx, draft, choices),
    (error) => saying(ctx, explainFailure(ctx.log, error), typed),
  );
  await replace(form);
}

function draftFor({ ctx, userId }: Opener, idea: Partial<Idea>): ReturnType<typeof makeDraft> {
  return makeDraft(ctx, { key: `draft:${randomUUID()}`, userId, words: "", ...idea });
}

export function openNewWork(opener: Opener): Promise<undefined> {
  return open(opener, () => draftFor(opener, {}));
}

export async function newCommand({
  ctx,
  userId,
  typed = "",
  channelId,
  openForm,
}: CommandRequest): Promise<Reply | undefined> {
  if (!openForm) return "Write what is to be done, and Kiki makes a draft of it.";
  const opener = { ctx, userId, openForm };
  const words = plainWords(typed);
  return open(opener, () => draftFor(opener, { words, channelId }), words);
}

/** The message only suggests a title, which the person then makes theirs. It goes along as a quote. */
export function giveFromShortcut(use: ShortcutUse): Promise<undefined> {
  const { channelId, ts, threadTs = ts, text, user, fileIds } = use.message;
  return open(use, async () => {
    const [shown = ""] = await asRead(use.ctx.slack, [shorten(text, WORDS_LIMIT)]);
    const source = { channelId, threadTs, only: { ts, text, user, fileIds } };
    return draftFor(use, { channelId, title: titleOf(shown), source });
  });
}

export function editDraft(press: Press<DraftValue>): Promise<undefined> {
  return open(press, async () => {
    const draft = await ownDraft(press);
    if (draft.state !== "open" || draft.issueId) throw new UserError(tooLate(draft));
    return { draft, choices: await readChoices(press.ctx, press.userId) };
  });
}

export function checkDraftForm({ answers }: Press<DraftValue>): FieldErrors | undefined {
  return titleOf(answers.title ?? "") ? undefined : { title: "Write what is to be done." };
}

export async function submitDraftForm(press: Press<DraftValue>): Promise<Reply | undefined> {
  const { ctx, answers, selections } = press;
  const { outline } = await ownDraft(press);
  // While Paperclip is down their names are not to be had, and the work is saved all the same.
  const { agents = [], projects = [] } = (await unlessUnavailable(readChoices(ctx, press.userId))) ?? {};
  const chosen = (
    id: string | undefined,
    among: ({ id: string; name: string } | undefined)[],
    unknown: string,
  ): Draft["outline"]["agent"] =>
    id ? { id, name: among.find((one) => one?.id === id)?.name ?? unknown } : undefined;
  const title = titleOf(answers.title ?? "");
  const words =
    outline.words.length > WORDS_LIMIT ? outline.words : withoutControls(answers.words ?? "").trim();
  const after = await giveDraft(press, {
    ...{ title, words, priority: answers.priority ?? outline.priority },
    agent: chosen(answers.agent, [...agents, outline.agent], "the agent"),
    project: chosen(answers.project, [...projects, outline.project], "the one you chose"),
    answerOnly: Boolean(selections.answerOnly?.length),
  });
  if (typeof after === "string") return withTyped(after, answers.title, answers.words);
  const channelId = press.origin?.channel;
  if (after.thread || !channelId || isDirectChannel(channelId)) return undefined;
  return after.state === "given" && !after.trouble
    ? `${inline(after.identifier ?? "")} is made. Its card is in your DM with Kiki, and its result will come there.`
    : "That is not through yet. Your DM with Kiki says why.";
}
