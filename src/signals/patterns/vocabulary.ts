import type { Observation } from "../observation.ts";
import type { Usage, Word } from "../text/words.ts";

/** One channel's use of one word. */
export interface Term {
  messages: Observation[];
  /** Counted in posts only: a stored reply keeps no spelling. */
  posts: number;
  usages: Record<Usage, number>;
  /** How it was written when that stood out. */
  spelling: string | undefined;
}

// Pasted ids and hashes would otherwise grow the table without end.
const maxTerms = 20_000;

/** The words of one public channel, each with the messages that use it. */
export class Vocabulary {
  readonly terms = new Map<string, Term>();
  posts = 0;
  private pruneAt = maxTerms;

  constructor(readonly channel: string) {}

  addPost(message: Observation, words: readonly Word[]): void {
    this.posts++;
    for (const { key, spelling, usage } of words) {
      const term = this.use(key, message);
      if (!term) continue;
      term.posts++;
      term.usages[usage]++;
      // Choosing by code point prefers PayHub to Payhub, in whatever order they are read.
      if (usage !== "plain" && (!term.spelling || spelling < term.spelling)) term.spelling = spelling;
    }
  }

  addReply(message: Observation, keys: readonly string[]): void {
    for (const key of keys) this.use(key, message);
  }

  /** Returns nothing if this message has used the word before. */
  private use(key: string, message: Observation): Term | undefined {
    let term = this.terms.get(key);
    if (term?.messages.at(-1) === message) return undefined;
    if (!term) {
      if (this.terms.size >= this.pruneAt) this.forgetOneOffs();
      const usages = { plain: 0, coined: 0, proper: 0, personal: 0, thing: 0, unclear: 0 };
      term = { messages: [], posts: 0, usages, spelling: undefined };
      this.terms.set(key, term);
    }
    term.messages.push(message);
    return term;
  }

  private forgetOneOffs(): void {
    for (const [key, { messages }] of this.terms) if (messages.length === 1) this.terms.delete(key);
    this.pruneAt = Math.max(maxTerms, 2 * this.terms.size);
  }
}
