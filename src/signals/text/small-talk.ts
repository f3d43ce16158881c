import { deu, eng, fra, ita, nld, por, spa } from "stopword";

// The library's English list has only the barest grammar.
const english = `
  able actually again ago ah almost already always anybody anyone anything anyway around away back bit cannot cool
  definitely does doing done down during either else enough even ever every everybody everyone everything few fine first
  folks getting go goes going gone good great guess guys happy hello hey hi hmm however its just keep kind know last later
  less let little look looking looks lot lots made makes making may maybe mean morning need needed needs new next nice no
  nobody not nothing off oh ok okay once one ones own people please pretty probably put quick quite rather really right
  say says seem seems seen she shall so somebody someone something soon sorry sounds stuff sure thank thanks thing things
  think though thought time today tomorrow took tried try trying two until us use used using via want wanted wants week
  went when whether why will within without yeah yes yesterday yet
`;

const chat = `
  afaik afk aka asap atm bbl brb btw cc congrats cya dm eod eom eow eta etc faq fwiw fyi gg gonna gotcha gotta
  haha hahaha hehe hey hi hm hmm hmmm idk ie eg iirc imho imo irl kinda lgtm lmao lmk lol meh nah nit nope np nvm
  ok okay omg ooo oops pls plz ptal pto sgtm sorta tba tbd tbh thx til tldr todo ty ugh wanna wdyt wfh wip woohoo
  wow wtf yay yeah yep yup dont doesnt didnt cant wont isnt im ive thats whats lets vs
  bzw ggf evtl lg mfg moin usw vg zb ff idd mss ofzo aub svp
`;

/** Words that carry no subject. */
export const smallTalk = new Set([
  ...(english + chat).trim().split(/\s+/),
  ...[eng, deu, nld, fra, spa, por, ita].flat(),
]);
