import { createHash } from "node:crypto";
import { type SignalChannel, sourceOf } from "../channels.ts";
import { isPinned, type SlackMessage } from "../filter.ts";
import type { MessageSource, RuleCandidate } from "../findings.ts";
import { endorses, type Observation, objects, reactors } from "../observation.ts";
import type { Norm } from "./norms.ts";

const filler = new Set(
  "please pls just we you a an the do bitte wir der die das alsjeblieft aub graag wij de het een".split(" "),
);

/** The same for sentences that differ only in case, punctuation or filler words. */
export function ruleKey(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/n['’]t\b|(?<=\bdo)nt\b/g, " not")
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  const essence = words?.filter((word) => !filler.has(word)).join("") ?? "";
  return createHash("sha256").update(essence).digest("hex").slice(0, 16);
}

interface Statement extends Norm {
  source: MessageSource;
  observation: Observation;
  pinned: boolean;
  endorsements: number;
}

const MOST_RULES = 100;
const HALF_LIFE_SECONDS = 180 * 86_400;

/** Whether one message is evidence enough. A firm word in a thread is often advice for one case. */
function isStrong({ isFirm, isThePoint, pinned, endorsements, observation }: Statement): boolean {
  if (pinned) return isFirm || isThePoint;
  return isThePoint && (endorsements >= 2 || (isFirm && !observation.thread));
}

function candidate(key: string, statements: Statement[], newest: number): RuleCandidate | undefined {
  const [best] = statements.toSorted(
    (a, b) =>
      Number(a.source.private) - Number(b.source.private) ||
      b.endorsements - a.endorsements ||
      b.observation.at - a.observation.at,
  );
  const messages = statements.map(({ observation }) => observation);
  const people = new Set(messages.map(({ author }) => author)).size;
  if (!best || (people < 2 && !statements.some(isStrong))) return undefined;
  const endorsable = statements.filter(({ isThePoint }) => isThePoint).map(({ observation }) => observation);
  const endorsements = reactors(endorsable, endorses);
  const last = messages.reduce((latest, { at }) => Math.max(latest, at), 0);
  // Saying it again adds less than one more person saying it, however often.
  const repetition = 1.5 * (1 - people / statements.length);
  const weight = 2 * people - 1 + repetition + endorsements - reactors(messages, objects);
  if (weight <= 0) return undefined;
  const score = Math.round(100 * weight * 0.5 ** ((newest - last) / HALF_LIFE_SECONDS)) / 100;
  const support = { people, messages: statements.length, endorsements };
  return { text: best.text, key, score, support, source: best.source };
}

/** Gathers the statements of each norm. Ranks those with strong evidence by who said them, who agreed, and how lately. */
export class RuleRanking {
  private readonly statements = new Map<string, Statement[]>();

  add(norm: Norm, channel: SignalChannel, message: SlackMessage, observation: Observation): void {
    const key = ruleKey(norm.text);
    const earlier = this.statements.get(key) ?? [];
    if (earlier.at(-1)?.observation === observation) return;
    const endorsements = norm.isThePoint ? reactors([observation], endorses) : 0;
    earlier.push({
      ...norm,
      source: sourceOf(channel, message),
      observation,
      pinned: isPinned(message),
      endorsements,
    });
    this.statements.set(key, earlier);
  }

  best(newest: number): RuleCandidate[] {
    return [...this.statements]
      .flatMap(([key, statements]) => candidate(key, statements, newest) ?? [])
      .sort((a, b) => b.score - a.score || (a.key < b.key ? -1 : 1))
      .slice(0, MOST_RULES);
  }
}
