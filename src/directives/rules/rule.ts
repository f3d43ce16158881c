import { z } from "zod";
import type { CompanyScope } from "../../../db/database.ts";
import { type RuleStatus, selectRules } from "../../../db/directives/rules.ts";
import { oneLine } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { LONGEST_RULE, messageSourceSchema, ruleCandidateSchema } from "../../signals/findings.ts";
import { redact } from "../../signals/redact.ts";
import { mayDecide } from "../../slack/access.ts";
import { isSlackRefusal } from "../../slack/error.ts";
import { roleSchema } from "../roles.ts";

export const ruleSchema = z.object({
  /** That of the sentence as first offered, so that an edit does not make it new. */
  key: z.string(),
  text: z.string(),
  status: z.enum(["offered", "adopted", "dismissed"]),
  /** Without one, it is for all agents. */
  role: roleSchema.optional(),
  /** Set for a sentence that Kiki found. A rule that a person added has none of these three. */
  found: ruleCandidateSchema.pick({ source: true, support: true }).optional(),
  /** Set for one that the reader suggested, with that agent's name. */
  suggested: z.object({ by: z.string(), quote: z.string(), source: messageSourceSchema }).optional(),
  /** Set for one that says what these channels are for. */
  channels: z.array(z.string()).optional(),
  decided: z.object({ by: z.string(), at: z.iso.datetime() }).optional(),
});
export type Rule = z.output<typeof ruleSchema>;

/** The purposes of several channels are one rule, and may be longer than others. */
export const LONGEST_PURPOSES = 600;

export function longestWording(rule: Pick<Rule, "channels"> | undefined): number {
  return rule?.channels ? LONGEST_PURPOSES : LONGEST_RULE;
}

/** On one line, without secrets or characters that hide text. Empty if it has no word. */
export function cleanWording(written: string): string {
  const text = oneLine(redact(written.replace(/(?!\u200d)\p{Cf}/gu, "")), 3000);
  return /[\p{L}\p{N}]/u.test(text) ? text : "";
}

export async function listRules(scope: CompanyScope, status?: RuleStatus): Promise<Rule[]> {
  return z.array(ruleSchema).parse(await selectRules(scope, { status }));
}

export async function findRule(scope: CompanyScope, key: string): Promise<Rule | undefined> {
  return z.array(ruleSchema).parse(await selectRules(scope, { key }))[0];
}

export function isPrivate({ found }: Pick<Rule, "found">): boolean {
  return found?.source.private ?? false;
}

export const HIDDEN_TEXT = "(a rule from a private channel)";

/** The approvers who may see a rule: for one from a private channel, only those who are in it. */
export async function approversOf(ctx: CompanyContext, rule: Pick<Rule, "found">): Promise<string[]> {
  const approvers = await ctx.roster.approvers();
  if (!isPrivate(rule)) return approvers;
  const channelId = rule.found?.source.channelId;
  if (!channelId) return [];
  try {
    const members = await ctx.slack.people.inChannel(channelId);
    return approvers.filter((userId) => members.has(userId));
  } catch (error) {
    // Kiki is not in the channel, so it cannot tell who is.
    if (isSlackRefusal(error)) return [];
    throw error;
  }
}

export async function maySee(ctx: CompanyContext, rule: Rule, userId: string | undefined): Promise<boolean> {
  return !isPrivate(rule) || (userId !== undefined && (await approversOf(ctx, rule)).includes(userId));
}

/** The rules with what this person may not see blanked out. Without a person, all that is private is. */
export function rulesAsSeenBy(ctx: CompanyContext, rules: Rule[], userId?: string): Promise<Rule[]> {
  return Promise.all(
    rules.map(async (rule) => {
      if (await maySee(ctx, rule, userId)) return rule;
      return { key: rule.key, text: HIDDEN_TEXT, status: rule.status, role: rule.role };
    }),
  );
}

/** The undecided rules that this person may decide. */
export async function rulesWaitingFor(ctx: CompanyContext, userId: string): Promise<Rule[]> {
  const decides = await mayDecide(ctx, userId);
  const waiting: Rule[] = [];
  for (const rule of await listRules(ctx, "offered")) {
    if (isPrivate(rule) ? (await approversOf(ctx, rule)).includes(userId) : decides) waiting.push(rule);
  }
  return waiting;
}
