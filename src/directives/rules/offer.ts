import { saveRule } from "../../../db/directives/rules.ts";
import type { CompanyContext } from "../../context.ts";
import type { Findings } from "../../signals/findings.ts";
import { ruleKey } from "../../signals/rules/ranking.ts";
import { changeProfile } from "../profile/versions.ts";
import { comparableQuote, type Suggestion } from "../reader/answer.ts";
import { showCard } from "./card.ts";
import { approversOf, isPrivate, LONGEST_PURPOSES, listRules, type Rule } from "./rule.ts";

/** Undecided cards in the channel, and again for each private source, whose approvers differ. */
export const MOST_OPEN = 5;

export interface Offer {
  offered: number;
  /** Candidates that get their card at a later run, once others are decided. */
  heldBack: number;
  /** Candidates from a private channel in which Kiki sees no approver. */
  unseen: number;
}

function placeOf(rule: Rule): string {
  return isPrivate(rule) ? `private:${rule.found?.source.channelId}` : "channel";
}

/** One rule for as many as fit of the channels that have none. There is none while an earlier one is open or dismissed. */
function purposesRule(purposes: Findings["purposes"], rules: readonly Rule[]): Rule | undefined {
  const earlier = rules.filter(({ channels }) => channels);
  if (earlier.some(({ status }) => status !== "adopted")) return undefined;
  const covered = new Set(earlier.flatMap(({ channels }) => channels));
  const channels: string[] = [];
  let text = "What the team's Slack channels are for.";
  for (const purpose of purposes) {
    const longer = `${text} #${purpose.channel}: ${purpose.text.replace(/(?<![.!?…。])$/, ".")}`;
    if (covered.has(purpose.channel) || longer.length > LONGEST_PURPOSES) continue;
    text = longer;
    channels.push(purpose.channel);
  }
  return channels.length > 0 ? { key: ruleKey(text), text, status: "offered", channels } : undefined;
}

/** Whether a rule was made of the same words of the same message, however it is worded. */
function restsOn({ found, suggested, text }: Rule, { source, quote }: Suggestion): boolean {
  const origin = (found ?? suggested)?.source;
  if (origin?.ts !== source.ts || origin.channel !== source.channel) return false;
  const [earlier, later] = [comparableQuote(suggested?.quote ?? text), comparableQuote(quote)];
  return earlier.includes(later) || later.includes(earlier);
}

function keysOf(rules: readonly Rule[]): Set<string> {
  return new Set(rules.flatMap(({ key, text }) => [key, ruleKey(text)]));
}

/** Gives a card to each of the reader's suggestions that never had one, and returns how many. For `changeProfile`. */
export async function offerSuggestions(
  tx: CompanyContext,
  by: string,
  suggestions: readonly Suggestion[],
): Promise<number> {
  const rules = await listRules(tx);
  const known = keysOf(rules);
  let offered = 0;
  for (const suggestion of suggestions) {
    const { text, quote, source } = suggestion;
    const rule: Rule = { key: ruleKey(text), text, status: "offered", suggested: { by, quote, source } };
    if (known.has(rule.key) || rules.some((earlier) => restsOn(earlier, suggestion))) continue;
    known.add(rule.key);
    await saveRule(tx, rule);
    await showCard(tx, rule);
    offered++;
  }
  return offered;
}

export async function offerRules(
  ctx: CompanyContext,
  { rules: candidates, purposes }: Findings,
): Promise<Offer> {
  const found = candidates.map(
    ({ key, text, source, support }): Rule => ({ key, text, status: "offered", found: { source, support } }),
  );
  const approvers = new Map<string, string[]>();
  for (const rule of found) {
    if (!approvers.has(placeOf(rule))) approvers.set(placeOf(rule), await approversOf(ctx, rule));
  }

  const offer = { offered: 0, heldBack: 0, unseen: 0 };
  await changeProfile(ctx, "kiki", async (profile, tx) => {
    const rules = await listRules(tx);
    const known = keysOf(rules);
    const open = rules.filter(({ status, found }) => status === "offered" && found);
    for (const rule of found) {
      if (known.has(rule.key)) continue;
      if (!approvers.get(placeOf(rule))?.length) offer.unseen++;
      else if (open.filter((other) => placeOf(other) === placeOf(rule)).length >= MOST_OPEN) offer.heldBack++;
      else {
        await saveRule(tx, rule);
        open.push(rule);
        offer.offered++;
      }
    }
    const aboutChannels = purposesRule(purposes, rules);
    if (aboutChannels) {
      await saveRule(tx, aboutChannels);
      await showCard(tx, aboutChannels);
      offer.offered++;
    }
    // Earlier cards too: an approver may have joined a private channel since.
    for (const rule of open) await showCard(tx, rule, approvers.get(placeOf(rule)));
    return { profile, changes: [] };
  });
  return offer;
}
