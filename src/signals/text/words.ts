import { deu, eng, fra, ita, nld, por, spa } from "stopword";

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
}

const stopwords = new Set([eng, deu, nld, fra, spa, por, ita].flat());
const beforeName = new Set(
  "hi hey hello dear thanks thx cc ping ask asked tell told mr mrs ms dr herr herrn frau hallo danke frag hoi bedankt meneer mevrouw".split(
    " ",
  ),
);
const beforeThing = new Set(["the", "our", "in", "into", "on", "project", "projekt", "het"]);
const afterName = new Set(
  "said says asked asks wrote wants thinks told called mentioned sagt sagte meint fragt zegt zei vraagt さん 様 님".split(
    " ",
  ),
);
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

export function looksGerman(prose: string): boolean {
  return german.test(prose);
}

function usageOfCapital(spelling: string, previous: string, inGerman: boolean): Usage {
  if (spelling.slice(1) !== spelling.slice(1).toLowerCase()) return "coined";
  if (beforeName.has(previous)) return "personal";
  // German capitalises every noun.
  if (previous === "" || inGerman) return "unclear";
  return beforeThing.has(previous) ? "thing" : "proper";
}

/** How many words a text has, and those that could be terms. */
export function wordsOf(
  prose: string,
  isFirstName: (key: string) => boolean,
): { count: number; words: Word[] } {
  const tokens =
    (beyondAscii.test(prose)
      ? separateScripts(prose.normalize("NFC")).match(token)
      : prose.match(asciiToken)) ?? [];
  const words: Word[] = [];
  let count = 0;
  let previous = "";
  let last: Word | undefined;
  let inGerman: boolean | undefined;
  for (const written of tokens) {
    if (written.length === 1 && ".!?:\n•。".includes(written)) {
      previous = "";
      last = undefined;
      continue;
    }
    count++;
    const key = written.toLowerCase();
    const before = last;
    last = undefined;
    // Scripts without capitals mark a name by the honorific that follows it.
    if (before && (before.usage !== "plain" || key > "\u3000") && afterName.has(key))
      before.usage = "personal";
    if (key.length > 1 && key.length <= 30 && !stopwords.has(key) && !notTerm.test(key)) {
      last = { key, spelling: written, usage: "plain" };
      if (written !== key) {
        inGerman ??= looksGerman(prose);
        const isSurname = before && before.usage !== "plain" && isFirstName(before.key);
        last.usage = isSurname ? "personal" : usageOfCapital(written, previous, inGerman);
      }
      words.push(last);
    }
    previous = key;
  }
  return { count, words };
}
