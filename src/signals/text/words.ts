import type { Lexicon } from "./lexicon.ts";
import { smallTalk } from "./small-talk.ts";

/**
 * How a word was written: `coined` like SLO or PayHub, `proper` with a capital that grammar does not
 * ask for, `personal` or `thing` where only that kind of name would stand, and `unclear` with a capital
 * that says nothing.
 */
export type Usage = "plain" | "coined" | "proper" | "personal" | "thing" | "unclear";

export interface Word {
  key: string;
  spelling: string;
  usage: Usage;
  inDictionary: boolean;
}

/** What is true of a token wherever it stands. */
interface Token {
  endsSentence: boolean;
  /** Missing if it cannot be a term. */
  word: Word | undefined;
  /** Korean or Japanese. */
  caseless: boolean;
  isFirstName: boolean;
  announces: Usage;
  followsName: boolean;
  isGerman: boolean;
}

const beforeName =
  /^(?:hi|hey|hello|dear|thanks|thx|cc|ping|ask|asked|tell|told|mr|mrs|ms|dr|herrn?|frau|hallo|danke|frag|hoi|bedankt|meneer|mevrouw)$/;
const beforeThing = /^(?:the|our|in|into|on|project|projekt|het)$/;
const afterName =
  /^(?:said|says|asked|asks|wrote|wants|thinks|told|called|mentioned|sagte?|meint|fragt|zegt|zei|vraagt|さん.*|様|님)$/;
const token = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’_@./-][\p{L}\p{N}]+)*|[.!?:\n•。]/gu;
// The same for ASCII text, which most chat is, at a fraction of the cost.
const asciiToken = /[A-Za-z\d]+(?:['_@./-][A-Za-z\d]+)*|[.!?:\n]/g;
const beyondAscii = /[\u0080-\uffff]/;
// Leaves out addresses, file names, ticket numbers, ids and Japanese grammar.
const notTerm = /['’_@./]|^\d|\d{3}|-\d|\p{sc=Hiragana}/u;
const german =
  /[äöüßÄÖÜ]|\b(?:der|die|das|dem|den|und|ist|sind|nicht|ich|wir|mir|eine?[mnr]?|bitte|mit|auf|aus|bei|nach|noch|auch|wird|werden|beim|zum|zur|vom|von|im|sich|habe|haben|kann|muss|wer|wo|wie|jede[rs]?|keine?)\b/i;
const scriptRun = /\p{sc=Han}+|[\p{sc=Katakana}ー]+|\p{sc=Hiragana}+|\p{sc=Hangul}+/gu;
const koreanEnding =
  /(?<=\p{sc=Hangul}{2})(?:에서|으로|에게|[은는이가을를에의도로])$|^.*(?:니다|[어아세해네]요)$/u;

/** Korean and Japanese join words to their grammar; a change of script or a particle ends a word. */
function separateScripts(text: string): string {
  return text.replace(scriptRun, (run) => ` ${run.replace(koreanEnding, " ぁ").replace(/님/, " 님 ")} `);
}

const mostUnusual = 4;
const mostRemembered = 100_000;

/** Splits text into words. It remembers each token, since a team uses the same few thousand all the time. */
export class WordReader {
  private readonly tokens = new Map<string, Token>();

  constructor(private readonly lexicon: Lexicon) {}

  /** How many words a text has, and those that could be terms. With `onlyUnusual`, too few to tell what it said. */
  read(prose: string, onlyUnusual: boolean): { count: number; words: Word[] } {
    const written = beyondAscii.test(prose)
      ? separateScripts(prose.normalize("NFC")).match(token)
      : prose.match(asciiToken);
    const tokens = (written ?? []).map((each) => this.tokens.get(each) ?? this.describe(each));
    const words: Word[] = [];
    let count = 0;
    const inGerman = tokens.some(({ isGerman }) => isGerman);
    for (let index = 0; index < tokens.length; index++) {
      const { word, endsSentence, caseless } = tokens[index] as Token;
      if (!endsSentence) count++;
      if (!word) continue;
      if (word.usage === "plain" && word.inDictionary) {
        if (!onlyUnusual) words.push(word);
        continue;
      }
      const before = index > 0 ? tokens[index - 1] : undefined;
      const usage = usageInPlace(word.usage, before, tokens[index + 1], inGerman);
      const usual = usage === "plain" ? caseless || inGerman : usage === "unclear" && word.inDictionary;
      if (!(onlyUnusual && usual)) words.push(usage === word.usage ? word : { ...word, usage });
    }
    if (!onlyUnusual || words.length <= mostUnusual) return { count, words };
    // In a language without a dictionary here, every word is unusual.
    return { count, words: words.filter(({ usage }) => usage !== "plain").slice(0, mostUnusual) };
  }

  private describe(spelling: string): Token {
    const key = spelling.toLowerCase();
    const usage = spelling === key ? "plain" : spelling.slice(1) === key.slice(1) ? "proper" : "coined";
    const isTerm = key.length > 1 && key.length <= 30 && !smallTalk.has(key) && !notTerm.test(key);
    const described: Token = {
      endsSentence: ".!?:\n•。".includes(spelling),
      word: isTerm ? { key, spelling, usage, inDictionary: this.lexicon.isInDictionary(key) } : undefined,
      caseless: key > "\u3000",
      isFirstName: usage === "proper" && this.lexicon.isFirstName(key),
      announces: beforeName.test(key) ? "personal" : beforeThing.test(key) ? "thing" : "proper",
      followsName: afterName.test(key),
      isGerman: german.test(key),
    };
    if (this.tokens.size >= mostRemembered) this.tokens.clear();
    this.tokens.set(spelling, described);
    return described;
  }
}

function usageInPlace(
  usage: Usage,
  before: Token | undefined,
  after: Token | undefined,
  inGerman: boolean,
): Usage {
  if (usage === "coined") return usage;
  if (after?.followsName || before?.announces === "personal") return "personal";
  if (usage === "plain") return usage;
  if (before?.isFirstName) return "personal";
  // German capitalises every noun.
  return !before || before.endsSentence || inGerman ? "unclear" : before.announces;
}
