import type { Authors } from "../filter.ts";
import { termSchema } from "../findings.ts";
import type { Observation } from "../observation.ts";
import type { Lexicon } from "../text/lexicon.ts";
import type { Usage } from "../text/words.ts";
import { minMessages } from "./poll.ts";
import type { Term, Vocabulary } from "./vocabulary.ts";

/** One word's use across the public channels. */
export class TeamTerm {
  readonly byChannel = new Map<Vocabulary, Term>();

  constructor(readonly key: string) {}

  get posts(): number {
    return this.sum((term) => term.posts);
  }

  get uses(): number {
    return this.sum((term) => term.messages.length);
  }

  get messages(): Observation[] {
    return [...this.byChannel.values()].flatMap(({ messages }) => messages);
  }

  /** Whether it is mostly written as a name or an acronym. */
  get standsOut(): boolean {
    const marked = this.written("coined") + this.written("proper") + this.written("thing");
    return marked >= 3 && marked >= 0.6 * (marked + this.written("plain"));
  }

  get spelling(): string {
    const [spelling] = [...this.byChannel.values()].flatMap((term) => term.spelling ?? []).sort();
    if (!spelling || (this.written("plain") > 0 && !this.standsOut)) return this.key;
    const coined = this.written("coined") > this.posts / 2;
    return coined ? spelling : this.key.replace(/^./u, (initial) => initial.toUpperCase());
  }

  written(usage: Usage): number {
    return this.sum((term) => term.usages[usage]);
  }

  private sum(count: (term: Term) => number): number {
    let sum = 0;
    for (const term of this.byChannel.values()) sum += count(term);
    return sum;
  }
}

function couldNamePerson(term: TeamTerm, authors: Authors, lexicon: Lexicon): boolean {
  if (term.key.split("-").some((part) => authors.isName(part)) || authors.isName(term.key)) return true;
  if (term.written("personal") > 0.1 * term.posts) return true;
  // Phoenix is a first name, unless the team speaks of "the Phoenix launch" and "project Phoenix".
  const usedAsWord = lexicon.isInDictionary(term.key) && term.written("plain") > term.posts / 2;
  return lexicon.isFirstName(term.key) && !usedAsWord && term.written("thing") < 0.2 * term.posts;
}

/** The words that are used often enough for a pattern, and may appear in one. */
export function usableTerms(
  vocabularies: readonly Vocabulary[],
  authors: Authors,
  lexicon: Lexicon,
): TeamTerm[] {
  const uses = new Map<string, number>();
  for (const { terms } of vocabularies) {
    for (const [key, { messages }] of terms) uses.set(key, (uses.get(key) ?? 0) + messages.length);
  }
  const frequent = new Map<string, TeamTerm>();
  for (const [key, count] of uses) if (count >= minMessages) frequent.set(key, new TeamTerm(key));
  for (const vocabulary of vocabularies) {
    for (const [key, term] of vocabulary.terms) frequent.get(key)?.byChannel.set(vocabulary, term);
  }
  return [...frequent.values()]
    .filter((term) => term.posts > 0 && termSchema.safeParse(term.spelling).success)
    .filter((term) => !couldNamePerson(term, authors, lexicon))
    .sort((a, b) => (uses.get(b.key) ?? 0) - (uses.get(a.key) ?? 0) || (a.key < b.key ? -1 : 1));
}
