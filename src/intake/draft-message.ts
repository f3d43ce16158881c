import type { Draft } from "../../db/drafts.ts";
import { andList, plural } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { actions, type Block, type Content, context, section, toContent } from "../slack/blocks.ts";
import { issueLink } from "../slack/issue-link.ts";
import { escaped, inline, listed, mention } from "../slack/text.ts";
import { dismissButton, editButton, giveButton } from "./controls.ts";

export const VERBS = { start: "Start", propose: "Propose" };
export const NO_AGENT = "No agent that can run is chosen. Choose one with Edit…, or resume one first.";

export function draftMessage(ctx: CompanyContext, draft: Draft): Content {
  const { key, userId, verb, state, outline, trouble, identifier } = draft;
  const [who, title] = [mention(userId), `*${inline(outline.title)}*`];
  const issue = identifier && issueLink(ctx, identifier);
  const project = ctx.company.projects.find(({ id }) => id === outline.project?.id);
  const decidedIn = `<#${project?.channelId ?? ctx.company.channelId}>`;
  const why = trouble ? `\n:warning: ${escaped(trouble)}` : "";
  if (state === "dismissed")
    return toContent(
      `${who} dismissed this draft. ${issue ? `${issue} stays in the backlog.` : "Nothing was made."}`,
    );
  if (state === "pressed")
    return toContent(`${who} pressed ${VERBS[verb]} for ${title}. Kiki is passing it on.${why}`);
  if (state === "given" && verb === "propose")
    return toContent(`${who} proposed ${issue} ${title}. It is decided in ${decidedIn}.`);
  if (state === "given")
    return toContent(
      trouble
        ? `${who}, ${issue} ${title} was made.${why}`
        : `${who} gave ${issue} to ${inline(outline.agent?.name ?? "")}.`,
    );

  const { id } = ctx.company;
  const facts = [
    verb === "start" && `*Agent:* ${inline(outline.agent?.name ?? "none")}`,
    `*Project:* ${inline(outline.project?.name ?? "none")}`,
    `*Priority:* ${outline.priority}`,
    outline.answerOnly && "Only answer, change nothing",
  ];
  const isReady = verb === "propose" || outline.agent;
  const next =
    verb === "start"
      ? "Nothing starts before you press Start."
      : `Propose shows your words in ${decidedIn}, for a decision.`;
  const buttons = [
    isReady && giveButton.button(id, VERBS[verb], { key }, "primary"),
    // Its issue has its text by then.
    !issue && editButton.button(id, "Edit…", { key }),
    dismissButton.button(id, "Dismiss", { key }),
  ];
  return {
    text: `${who}, your draft: ${inline(outline.title)}`,
    blocks: [
      section(`:memo: ${title}\n${facts.filter(Boolean).join("  ·  ")}${why}`),
      ...whatGoesAlong(ctx, draft),
      context(`A draft for ${who}. ${isReady ? next : NO_AGENT}`),
      actions(...buttons.flatMap((button) => button || [])),
    ],
  };
}

export function whatGoesAlong({ company }: CompanyContext, { told }: Pick<Draft, "told">): Block[] {
  const { messages, files, leftOut } = told;
  const parts = [messages > 0 && plural(messages, "message"), files > 0 && plural(files, "file")].flatMap(
    (part) => part || [],
  );
  const along =
    parts.length > 0
      ? `${andList(parts)} from this thread ${messages + files === 1 ? "goes" : "go"} along. `
      : "";
  const missing = listed(":warning: What does not go along", leftOut, (line) => inline(line, 250), 10);
  return [
    context(
      `${along}Everyone in ${inline(company.name)}'s Paperclip can read ${along ? "all of it" : "what you wrote"}.`,
    ),
    ...(missing.length > 0 ? [section(missing.join("\n"))] : []),
  ];
}
