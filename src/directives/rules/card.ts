import { messagesUnder } from "../../../db/messages.ts";
import type { Payload } from "../../../db/schema/messages.ts";
import { plural } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { type Block, type Content, context, plainSection, section } from "../../slack/blocks.ts";
import { messageUrl } from "../../slack/client.ts";
import { show } from "../../slack/outbox.ts";
import { dateTime, inline, link, mention } from "../../slack/text.ts";
import { audienceName } from "../text/roles.ts";
import { adoptRule, adoptRuleForRole, dismissRule, editRule, ROLE_OPTIONS } from "./controls.ts";
import { isPrivate, type Rule, ruleSchema } from "./rule.ts";

export const CARD_KEY = "rule:";

export function decisionLine({ status, role, decided, found }: Rule): string {
  if (!decided) return `For ${audienceName(role)}`;
  const who = `by ${mention(decided.by)}, ${dateTime(new Date(decided.at))}`;
  if (status === "dismissed") return `Dismissed ${who}. Kiki will not offer it again.`;
  return `${found ? "Adopted" : "Added"} for ${audienceName(role)} ${who}.`;
}

function sourceLine({ slack }: CompanyContext, { source, support }: NonNullable<Rule["found"]>): string {
  const { channelId, channel, ts, threadTs } = source;
  const inThread = threadTs ? `?thread_ts=${threadTs}&cid=${channelId}` : "";
  const where = channelId
    ? link(messageUrl(slack, channelId, ts) + inThread, `#${channel}`)
    : inline(`#${channel}`);
  return [
    `Said in ${where}`,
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
    offered: "Should the agents follow this rule?",
    adopted: "A rule for the agents",
    dismissed: "Not a rule for the agents",
  }[rule.status];
  return {
    text: `${title} “${inline(rule.text, 400)}”`,
    blocks: [
      section(`*${title}*`),
      plainSection(`“${rule.text}”`),
      ...(rule.found ? [context(sourceLine(ctx, rule.found))] : []),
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
