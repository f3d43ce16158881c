import { saveRule } from "../../../db/directives/rules.ts";
import type { CompanyContext } from "../../context.ts";
import type { RuleCandidate } from "../../signals/findings.ts";
import { ruleKey } from "../../signals/rules/ranking.ts";
import { changeProfile } from "../profile/versions.ts";
import { showCard } from "./card.ts";
import { approversOf, isPrivate, listRules, type Rule } from "./rule.ts";

/** Undecided cards in the channel, and again for each private source, whose readers differ. */
const MOST_OPEN = 5;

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

export async function offerRules(ctx: CompanyContext, candidates: readonly RuleCandidate[]): Promise<Offer> {
  const found = candidates.map(
    ({ key, text, source, support }): Rule => ({ key, text, status: "offered", found: { source, support } }),
  );
  const readers = new Map<string, string[]>();
  for (const rule of found) {
    if (!readers.has(placeOf(rule))) readers.set(placeOf(rule), await approversOf(ctx, rule));
  }

  const offer = { offered: 0, heldBack: 0, unseen: 0 };
  await changeProfile(ctx, "kiki", async (profile, tx) => {
    const rules = await listRules(tx);
    const known = new Set(rules.flatMap(({ key, text }) => [key, ruleKey(text)]));
    const open = rules.filter(({ status }) => status === "offered");
    for (const rule of found) {
      if (known.has(rule.key)) continue;
      if (!readers.get(placeOf(rule))?.length) offer.unseen++;
      else if (open.filter((other) => placeOf(other) === placeOf(rule)).length >= MOST_OPEN) offer.heldBack++;
      else {
        await saveRule(tx, rule);
        open.push(rule);
        offer.offered++;
      }
    }
    // Earlier cards too: an approver may have joined a private channel since.
    for (const rule of open) await showCard(tx, rule, readers.get(placeOf(rule)));
    return { profile, changes: [] };
  });
  return offer;
}
