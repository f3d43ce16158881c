function without(word: string, affixes: readonly RegExp[]): string[] {
  return [word, ...affixes.map((affix) => word.replace(affix, "")).filter((stem) => stem.length >= 3)];
}

/** The word, and each word that it could be a regular form of. */
export function englishStems(word: string): string[] {
  const endings = [/s$/, /es$/, /(?<=e)[dr]$/, /(?:ed|ing|ers?|able|ly)$/, /(?<=(.))\1(?:ed|ing)$/];
  return without(word, [/^(?:re|un|pre|de|sub|auto|multi)(?=.{4})/])
    .flatMap((stem) => without(stem, endings))
    .concat(word.replace(/(?:ing|able)$/, "e"));
}

const dutchParticle = /^(?:aan|af|bij|door|in|mee|na|om|op|over|terug|toe|uit|vast|voor|weg)(?=ge|.{5})/;

/** Dutch spelling shifts with the ending: heel, hele; rol, rollen; geef, geven. */
export function dutchStems(word: string): string[] {
  return without(word, [dutchParticle])
    .flatMap((stem) => without(stem, [/^ge/]))
    .flatMap((stem) =>
      without(stem, [/[sdten]$/, /(?:e[nrd]|[dt]e|st|je)$/, /(?:[dt]en|ere|ste|jes|end|tje)$/]),
    )
    .flatMap((stem) => [stem, stem.replace(/(.)\1$/, "$1"), stem.replace(/([aeou])([^aeiou])$/, "$1$1$2")])
    .map((stem, index) => (index === 0 ? stem : stem.replace(/v$/, "f").replace(/z$/, "s")));
}
