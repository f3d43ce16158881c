import { anyOf, type Grammar, pattern } from "./grammar.ts";

const always = "(?:immer(?! (?:noch|wieder|mehr|so)\\b)|nie|niemals|stets|grundsätzlich|ausschließlich)";
const notAnAction = anyOf(
  "haben hatten sind waren wussten wissen dachten kommen bekommen vergessen freuen wollten konnten werden sehen",
);
const command = `${anyOf("push schreib nutz benutz verwend teil test merg commit deploy frag prüf leg setz")}(?:e?t|e)?`;
const infinitiveAtEnd = String.raw`(?<![a-zäöüß]| zu )(?!ge[a-zäöüß]+en\W*$)[a-zäöüß]+(?:en|ern|eln)\W*$`;

export const german: Grammar = {
  cue: /\b(?:immer|nie|niemals|stets|grundsätzlich|ausschließlich|darf|dürfen|alle|jede[rs]?|pflicht|verboten|erlaubt|tabu|verpflichtend|(?:faust)?regel|grundsatz|konvention|ab jetzt|ab sofort|künftig|zukunft|keine?)\b/,
  norms: [
    pattern`\b(?:wir (?!${notAnAction} )[a-zäöüß]+n|(?!${notAnAction} )[a-zäöüß]+n wir) (?:\S+ ){0,4}${always}\b`,
    pattern`(?:\bbitte|^${command}) (?:\S+ ){0,4}${always} \S`,
    pattern`^(?:[a-zäöüß]+s |\S+ bitte )?${always} .{3,}${infinitiveAtEnd}`,
    pattern`\b(?:muss|müssen|soll|sollen|sollte|sollten|darf|dürfen|wird|werden) (?:\S+ ){0,4}${always}\b`,
    pattern`\b(?:darf|dürfen) (?:\S+ ){0,4}(?:nicht|nur|keine?[nmrs]?) \S`,
    pattern`^(?:alle|jede[rs]?) .{2,60} (?:muss|müssen|braucht|brauchen|benötigt|benötigen|soll|sollen) \S`,
    pattern`\b(?:ist|sind) (?:\S+ ){0,3}(?:pflicht|verboten|nicht erlaubt|tabu|verpflichtend)\b`,
    pattern`^(?:(?:unsere|neue|die) )?(?:regel|faustregel|grundsatz|konvention)(?::| ist\b| lautet\b)`,
    pattern`^(?:ab (?:jetzt|sofort)|künftig|in zukunft) (?:gilt|bitte|\S+ wir|werden|müssen|keine?)\b`,
    pattern`^(?:bitte )?keine? \S+(?: \S+){0,3} (?:ohne|am freitag|freitags|am wochenende|nach \d)`,
  ],
  whenScoped: [
    pattern`\bbitte (?:\S+ ){0,3}(?:nicht|keine?[nmrs]?) \S`,
    pattern`\b(?:wir (?!${notAnAction} )[a-zäöüß]+n|(?!${notAnAction} )[a-zäöüß]+n wir|wird) (?:\S+ ){0,3}(?:nicht|nur|keine?[nmrs]?)\b`,
    pattern`\b(?:muss|müssen) .{3,} werden\b`,
  ],
  scope:
    /\b(?:(?:mon|diens|donners|frei|sams|sonn)tags|mittwochs|am freitag|am wochenende|ohne|direkt|vor (?:dem|jedem|jeder)|(?:auf|in|nach) (?:main|master|prod|produktion|slack)|passwörter|kundendaten|zugangsdaten)\b/,
  unless: pattern`\b${anyOf(`
    ich mir mich mein meine er heute morgen gestern gerade diesmal vielleicht wohl eigentlich hoffentlich leider sagt sagte meinte
    noch_nie noch_nicht schon_immer wie_immer war waren hätte wäre lol haha warum wieso es dies(?:e[mnrs]?)? hier dort oben unten
  `)}\b|^(?:das|es|dies) (?:ist|darf|muss|soll|wird)|^(?:sollen|müssen|dürfen|können) wir\b`,
};
