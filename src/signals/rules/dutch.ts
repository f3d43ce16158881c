import { anyOf, type Grammar, pattern } from "./grammar.ts";

const always = "(?:altijd|nooit|uitsluitend)";
const notAnAction = anyOf(
  "hebben hadden zijn waren wisten weten dachten krijgen vergeten komen wilden konden zien",
);
const we = `(?:(?:we|wij) (?!${notAnAction} )[a-z]+n|(?!${notAnAction} )[a-z]+n (?:we|wij))`;
const command = anyOf(`
  gebruik zet maak schrijf vraag test deploy push merge commit deel stuur laat voeg controleer check draai doe meld plaats
  werk zorg bewaar sla geef
`);

export const dutch: Grammar = {
  cue: /\b(?:altijd|nooit|uitsluitend|mag|mogen|alle|elke?|iedere?|verplicht|verboden|toegestaan|(?:vuist)?regel|afspraak|vanaf nu|voortaan|geen)\b/,
  norms: [
    pattern`\b${we} (?:\S+ ){0,4}${always}\b`,
    pattern`^${command} (?:\S+ ){0,4}${always} \S`,
    pattern`^(?:graag |alsjeblieft |aub )?${always} .{3,}(?<! te) (?!ge)[a-z]+en\b`,
    pattern`\b(?:moet|moeten|mag|mogen|dient|dienen|wordt|worden) (?:\S+ ){0,4}${always}\b`,
    pattern`\b(?:mag|mogen) (?:\S+ ){0,4}(?:niet|alleen|geen) \S`,
    pattern`^(?:alle|elke?|iedere?) .{2,60} (?:moet|moeten|vereist|(?:heeft|hebben) .{2,40} nodig)\b`,
    pattern`\b(?:is|zijn) (?:\S+ ){0,3}(?:verplicht|verboden|niet toegestaan)\b`,
    pattern`^(?:(?:onze|nieuwe|de) )?(?:regel|afspraak|vuistregel)(?::| is\b:? (?:dat|geen|nooit|altijd)\b)`,
    pattern`^(?:vanaf nu|voortaan),? \S+ \S`,
    pattern`^(?:graag )?geen \S+(?: \S+){0,3} (?:zonder|op vrijdag|in het weekend|na \d)`,
  ],
  whenScoped: [
    pattern`\b${we} (?:\S+ ){0,3}(?:niet|geen|alleen)\b`,
    pattern`^(?:${command}|graag|alsjeblieft) (?:\S+ ){0,3}(?:niet|geen) \S`,
    pattern`\b(?:moet|moeten) .{3,}worden\b`,
  ],
  scope:
    /\b(?:op vrijdag|vrijdags|in het weekend|zonder|direct|rechtstreeks|voordat|voor (?:de merge|elke|iedere)|(?:naar|op|in) (?:main|master|productie|slack)|wachtwoorden|klantgegevens)\b/,
  unless: pattern`\b${anyOf(`
    ik mij mijn hij ze vandaag morgen gisteren deze_keer misschien waarschijnlijk eigenlijk hopelijk helaas zegt zei
    nog_nooit nog_niet nog_altijd zoals_altijd was waren zou lol haha waarom dit deze hier daar hierboven hieronder
  `)}\b|^(?:dat|dit|het) (?:is|mag|moet|wordt)|^(?:moeten|mogen|kunnen|zullen) (?:we|wij)\b`,
};
