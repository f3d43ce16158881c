import { anyOf, type Grammar, pattern } from "./grammar.ts";

// After "always" or "never", these tell a story, a feeling or a complaint.
const notAnAction = anyOf(`
  (?!need\\b|embed\\b|feed\\b|seed\\b|proceed\\b|exceed\\b)\\w+ed (?!ping\\b|bring\\b)\\w+ing \\w+[^s]s been had got gotten did done was were
  saw seen heard thought knew known made went gone came found felt took gave said sent met ran built wrote kept paid
  understood forgot mind again ever_again know seem end_up forget(?!_to) get_(?:to|the|any|this|that|it|around|stuck) have(?!_to|_a|_two|_someone)
  see hear think feel learn love like hate wonder want struggle lose miss fail run_into run_out hit care worry bother
  happy glad good great nice fun welcome a an the so too very such on in at with this that there here one really actually quite even
  be_(?:a|an|the) say_never understand remember(?!_to) expect mean believe agree hesitate panic talk_about
`);
const action = String.raw`(?:ever,? )?(?!${notAnAction}\b)[a-z-]+`;
const weekday = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const participle = anyOf("\\w+ed \\w+en kept run sent set done made built put read paid green");

export const english: Grammar = {
  cue: /\b(?:always|never|must|allowed|permitted|forbidden|prohibited|mandatory|limits|rule|policy|convention|now on|going forward|without|on \w+days)\b|\bafter \d|\bmustn|\b(?:all|every|each|any) [^,.]{2,60} (?:should|need|require|ha(?:s|ve) to|get|go)/,
  norms: [
    pattern`(?:^|, |\bplease |\bpls )(?:always|never) ${action} \S`,
    pattern`\b(?:we|everyone|everybody) (?:should |must |need to |have to |will )?(?:always|never) ${action} \S`,
    pattern`\b(?:must|should|shall) (?:always|never) (?!have\b|happen|be (?:a|an|the)\b)\w+ \S`,
    pattern`\S (?:must(?: not|n't)?) (?:be ${participle}|have (?:a|an|at least|two|tests)|(?!be\b|have\b|(?:say|admit|see|try|watch)\b|not\b|[a-z]+ed\b)[a-z]+)\b`,
    pattern`^(?:all|every|each|any) (?!time\b|ideas?\b|of\b)[^,]{2,60} (?:should(?! be (?!${participle}\b)| (?:now|work|have been)\b)|needs?(?! \w+ing\b)|requires?|ha(?:s|ve) to|gets?|go(?:es)? through) \S`,
    pattern`\b(?:is|are) (?:not allowed|not permitted|forbidden|prohibited|mandatory|off[ -]limits)\b|\b(?:is|are)n't allowed\b`,
    pattern`^(?:(?:our|the|team|house|golden|new) ){0,2}(?:rule|policy|convention)(?: of thumb| here)?(?::| is\b:? (?:that|to|no|never|always|we)\b)`,
    pattern`^(?:from now on|going forward|as a rule),? (?!with\b)\S+ \S`,
    pattern`^(?:please )?no [a-z]+(?: [a-z]+){0,3} (?:without|on ${weekday}s|on weekends|after \d)`,
    pattern`^(?:nobody|no one|nothing) [a-z]+s\b.{0,50} without `,
  ],
  whenScoped: [
    pattern`^(?:please,? |pls )?(?:don't|dont|do not) ${action} \S`,
    pattern`\bwe (?:don't|dont|do not) (?!need\b|have\b|get\b)${action} \S`,
    pattern`\bwe only ${action} \S`,
    pattern`^we (?:use|prefer|require|keep|write|squash) \S`,
    pattern`^(?:please )?(?:make sure|remember to|be sure to|avoid|prefer|only [a-z]+ (?:to|on|after|from)) `,
    pattern`^[a-z ]{0,30}s (?:need|require|should|have to) `,
  ],
  scope: pattern`\b(?:${weekday}s|on (?:a )?friday|weekends|without|unless|ever|directly|whenever|every time|before (?:[a-z]+ing|you|every|each|any|merge)|(?:in|to|on|into) (?:prod|production|main|master|slack|public|git|logs|the repo)|after hours|secrets|passwords|credentials|(?:customer|personal|user) data|approvals)`,
  unless: pattern`\b${anyOf(`
    i(?!\\.e) im my me he she his her today tonight tomorrow yesterday right_now yet this_(?:time|week|morning|afternoon|one|pr)
    for_now anymore maybe perhaps probably apparently hopefully wish would could might said says used_to lol lmao haha jk kidding
    was were why how_come again still soon then now(?!_on) instead also too though either otherwise just anyway
    it its it's they them their this these those here there above below such same that(?=W*$|_(?:is|one|way))
  `)}\b|^(?:the|that|which|because|since|or|something|someone|somebody|you must be|(?:do|does|did|should|must|can|shall|are|is) (?:we|you|all|every|it))\b`,
};
