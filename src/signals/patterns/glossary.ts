import { channelNameSchema, type Pattern, type PatternOf } from "../findings.ts";
import { germanWordsAmong, type Lexicon } from "../text/lexicon.ts";
import { evidenceIn, isCurrent } from "./poll.ts";
import type { TeamTerm } from "./terms.ts";

interface Circumstances {
  lexicon: Lexicon;
  /** Each language's share of the messages. */
  languages: Map<string, number>;
  newest: number;
  mayName: (channel: string) => boolean;
}

// Korean and Japanese need no dictionary, since only words in Latin letters can be terms.
const languagesUnderstood = new Set(["en", "de", "nl", "ko", "ja", ""]);
const latin = /^[\p{sc=Latin}\d-]+$/u;
const most = 15;

function isUnknownWord({ key }: TeamTerm, { lexicon, languages }: Circumstances): boolean {
  // In any other language, an ordinary word would pass for an unknown one.
  if ([...languages].some(([code, share]) => share > 0.05 && !languagesUnderstood.has(code))) return false;
  return (
    key.length >= 3 &&
    !lexicon.isEnglish(key) &&
    !((languages.get("nl") ?? 0) > 0.005 && lexicon.isDutch(key))
  );
}

/** A dictionary word in capitals is emphasis: URGENT, NOT. */
function isShouted(term: TeamTerm, lexicon: Lexicon): boolean {
  return term.key.length > 3 && term.spelling === term.key.toUpperCase() && lexicon.isInDictionary(term.key);
}

function homeOf(term: TeamTerm): string | undefined {
  const [home] = [...term.byChannel].find(([, { messages }]) => messages.length >= 0.7 * term.uses) ?? [];
  return channelNameSchema.safeParse(home?.channel).data;
}

/** Names, acronyms and coinages that a newcomer would not know. */
export async function glossary(
  terms: readonly TeamTerm[],
  given: Circumstances,
): Promise<Pattern | undefined> {
  const { lexicon, newest, mayName } = given;
  const candidates = terms
    .filter((term) => latin.test(term.key) && !lexicon.isGeneric(term.key) && !isShouted(term, lexicon))
    .filter((term) => term.standsOut || isUnknownWord(term, given))
    .slice(0, 1000);
  const writesGerman = (given.languages.get("de") ?? 0) > 0.005;
  const mayBeGerman = candidates.filter((term) => writesGerman && !term.standsOut);
  const german = await germanWordsAmong(mayBeGerman.map(({ key }) => key));
  const value: PatternOf<"glossary">["value"] = [];
  const chosen: TeamTerm[] = [];
  for (const term of candidates) {
    const isPlural = chosen.some(({ key }) => term.key === `${key}s`);
    const evidence = german.has(term.key) || isPlural ? undefined : evidenceIn(term.messages);
    if (!evidence || !isCurrent(evidence, newest)) continue;
    const home = homeOf(term);
    value.push({
      term: term.spelling,
      ...(home && mayName(home) && { channel: home }),
      support: evidence.support,
    });
    if (chosen.push(term) === most) break;
  }
  const evidence = evidenceIn(new Set(chosen.flatMap(({ messages }) => messages)));
  return evidence && { kind: "glossary", value, ...evidence };
}
