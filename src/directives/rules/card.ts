import type * as types from "@slack/types";
import { z } from "zod";
import { messagesUnder } from "../../../db/messages.ts";
import type { Payload } from "../../../db/schema/messages.ts";
import { plural } from "../../base/text.ts";
import { timeOfTs } from "../../base/time.ts";
import type { CompanyContext } from "../../context.ts";
import type { MessageSource } from "../../signals/findings.ts";
import {
  type Block,
  type Content,
  context,
  input,
  option,
  plainSection,
  section,
} from "../../slack/blocks.ts";
import { messageUrl } from "../../slack/client.ts";
import { Control, select } from "../../slack/controls.ts";
import { show } from "../../slack/outbox.ts";
import { dateTime, inline, link, mention, quoted } from "../../slack/text.ts";
import { audienceName, ROLE_NAMES } from "../roles.ts";
import { isPrivate, longestWording, type Rule, ruleSchema } from "./rule.ts";

// The value of each is the rule's key.
export const adoptRule = new Control("rule_adopt", "decide", z.string());
export const adoptRuleForRole = new Control("rule_adopt_for_role", "decide", z.string());
export const editRule = new Control("rule_edit", "decide", z.string());
export const dismissRule = new Control("rule_dismiss", "decide", z.string());
export const ruleMenu = new Control("rule_menu", "decide", z.string());
export const addRuleButton = new Control("rule_add", "decide", z.null());

/** The rule as the person saw it, so that a decision made in the meantime stands. Null for a new one. */
const seenSchema = ruleSchema.pick({ key: true, decided: true }).nullable();
export type SeenRule = z.output<typeof seenSchema>;
export const ruleForm = new Control("rule_form", "decide", seenSchema);

const ROLE_OPTIONS = Object.entries(ROLE_NAMES).map(([role, name]) => option(name, role));

/** Edits `rule`, or adds one that begins as `draft`. */
export function ruleFormView(companyId: string, rule?: Rule, draft = ""): types.ModalView {
  const longest = longestWording(rule);
  const everyone = option("All agents", "all");
  const initial_option = ROLE_OPTIONS.find(({ value }) => value === rule?.role) ?? everyone;
  return ruleForm.form(companyId, rule ? { key: rule.key, decided: rule.decided } : null, {
    title: rule ? "Edit the rule" : "Add a rule",
    submit: rule?.status === "offered" ? "Adopt" : "Save",
    blocks: [
      input("text", "Rule", {
        type: "plain_text_input",
        multiline: true,
        initial_value: rule?.text ?? (draft || undefined),
        // A longer draft is shown whole, for the person to shorten.
        max_length: Math.max(longest, draft.length),
      }),
      input("role", "For", { ...select("Who gets it", [everyone, ...ROLE_OPTIONS]), initial_option }),
      context(
        `At most ${longest} characters, which make sense to someone who never saw the conversation. It can also explain a term.${rule ? "" : " It will be shown in Kiki's channel, and to anyone who reads an agent's instructions."}`,
      ),
    ],
  });
}

export const CARD_KEY = "rule:";

export function decisionLine({ status, role, decided, found, suggested, channels }: Rule): string {
  if (!decided) return `For ${audienceName(role)}`;
  const who = `by ${mention(decided.by)}, ${dateTime(new Date(decided.at))}`;
  if (status === "dismissed") return `Dismissed ${who}. Kiki will not offer it again.`;
  return `${found || suggested || channels ? "Adopted" : "Added"} for ${audienceName(role)} ${who}.`;
}

function saidIn({ slack }: CompanyContext, { channelId, channel, ts, threadTs }: MessageSource): string {
  const inThread = threadTs ? `?thread_ts=${threadTs}&cid=${channelId}` : "";
  const where = channelId
    ? link(messageUrl(slack, channelId, ts) + inThread, `#${channel}`)
    : inline(`#${channel}`);
  const day = timeOfTs(ts).toLocaleDateString("en-GB", {
    dateStyle: "medium",
    timeZone: "UTC",
  });
  return `Said in ${where} on ${day}`;
}

function evidenceBlocks(ctx: CompanyContext, { found, suggested, channels }: Rule): Block[] {
  if (found) return [context(foundLine(ctx, found))];
  if (channels) return [context("From the purposes and topics that these channels have in Slack.")];
  if (!suggested) return [];
  return [
    section(
      `${inline(suggested.by)}, an agent, suggests this because someone wrote:\n${quoted(suggested.quote)}`,
    ),
    context(saidIn(ctx, suggested.source)),
  ];
}

function foundLine(ctx: CompanyContext, { source, support }: NonNullable<Rule["found"]>): string {
  return [
    saidIn(ctx, source),
    support.messages > 1 &&
      `${plural(support.messages, "time")} by ${plural(support.people, "person", "people")}`,
    support.endorsements > 0 && `${plural(support.endorsements, "person", "people")} agreed with a reaction`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function choices({ company }: CompanyContext, rule: Rule): Block[] {
  const { key } = rule;
  const row = adoptRuleForRole.selectRow(
    company.id,
    "Adopt for a role…",
    key,
    ROLE_OPTIONS,
    editRule.button(company.id, "Edit…", key),
    dismissRule.button(company.id, "Dismiss", key),
  );
  const warning =
    "That channel is private, so only approvers who are in it get this card. Once adopted, the rule can be read by anyone who sees an agent's instructions in Paperclip.";
  return [
    ...(isPrivate(rule) ? [context(warning)] : []),
    {
      ...row,
      elements: [adoptRule.button(company.id, "Adopt for all agents", key, "primary"), ...row.elements],
    },
  ];
}

/** Its metadata holds the whole rule, from which a lost database is made good. */
export function ruleCard(ctx: CompanyContext, rule: Rule): Content & { blocks: Block[] } {
  const title = {
    offered: rule.found ? "Should the agents follow this rule?" : "Should the agents be told this?",
    adopted: "A rule for the agents",
    dismissed: "Not a rule for the agents",
  }[rule.status];
  return {
    text: `${title} “${inline(rule.text, 400)}”`,
    blocks: [
      section(`*${title}*`),
      plainSection(`“${rule.text}”`),
      ...evidenceBlocks(ctx, rule),
      ...(rule.status === "offered" ? choices(ctx, rule) : [context(decisionLine(rule))]),
    ],
    // Parsed, so that the fields keep one order and the same rule never updates its card.
    payload: { rule: JSON.stringify(ruleSchema.parse(rule)) },
  };
}

export function ruleIn(payload: Payload | undefined): Rule | undefined {
  return typeof payload?.rule === "string" ? ruleSchema.safeParse(JSON.parse(payload.rule)).data : undefined;
}

/** Posts or updates every copy of the card. A private rule's goes only to `approvers`, by DM. */
export async function showCard(ctx: CompanyContext, rule: Rule, approvers: string[] = []): Promise<void> {
  const key = `${CARD_KEY}${rule.key}`;
  const card = ruleCard(ctx, rule);
  if (!isPrivate(rule)) await show(ctx, key, card);
  const earlier = (await messagesUnder(ctx, `${key}@`)).flatMap(({ userId }) => userId ?? []);
  for (const userId of new Set([...earlier, ...(isPrivate(rule) ? approvers : [])])) {
    await show(ctx, `${key}@${userId}`, card, { userId });
  }
}
