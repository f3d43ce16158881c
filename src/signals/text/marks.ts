/** What a message does or looks like, as bits of one number. */
export const Mark = {
  question: 1,
  asksApproval: 2,
  announcesRelease: 4,
  emoji: 8,
  lowercase: 16,
  lists: 32,
  code: 64,
} as const;

const changeLink = /\/(?:pull|merge_requests|pull-requests)\/\d/;
const asksApproval =
  /\b(?:approv|review|sign[ -]?off|ptal|ok(?:ay)? (?:to|if)\b|good to (?:go|merge|ship)|(?:can|may|shall) (?:i|we) (?:merge|ship|deploy|release|go ahead)|any objections|freigabe|freigeben|genehmig|einverstanden|darf ich|goedkeur|akkoord|mag ik)|승인|리뷰|承認|レビュー/;
const released =
  /\b(?:deploy(?:ed|ing|t)|releas(?:ed|ing)|shipp(?:ed|ing) (?:to prod|v?\d)|(?:just|we|i|have) shipped|roll(?:ed|ing) out|(?:is|are|now|went|ist|sind|staat|staan) (?:now |jetzt |nu )?(?:live|in prod)|(?:release|deploy|deployment|rollout|v?\d+\.\d+)(?: v?[\d.]{1,12})? (?:is |ist )?(?:out|done|complete|finished|shipped|draußen|fertig|klaar)|ausgerollt|veröffentlicht|ausgeliefert|uitgerold|gereleased|gedeployed|uitgebracht)|^shipped\b|(?:배포|릴리스|출시) ?(?:완료|했|합니다)|(?:リリース|デプロイ)(?:完了|しま)/;
const notNow =
  /n['’]t\b|\b(?:not|never|no|avoid|before|yesterday|tomorrow|last|next|ago|will|should|if|when|once|until|staging|nicht|nie|gestern|morgen|letzte|nächste|niet|nooit|gisteren|vorige|volgende)\b/;
const emoji = /:[a-z+][a-z\d_+-]{0,40}:|[\u2600-\u27bf\ud83c-\ud83e]/;
const listOfTwo = /^ {0,8}(?:[•◦*-]|\d{1,2}[.)]) .*\n {0,8}(?:[•◦*-]|\d{1,2}[.)]) /m;

export function marksOf(markup: string, prose: string): number {
  const question = prose.includes("?") || prose.includes("？");
  const said = prose.toLowerCase();
  let marks = question ? Mark.question : 0;
  if (asksApproval.test(said) || changeLink.test(markup)) marks |= Mark.asksApproval;
  if (!question && released.test(said) && !notNow.test(said)) marks |= Mark.announcesRelease;
  if (emoji.test(markup)) marks |= Mark.emoji;
  if (/^\s*[a-zà-ÿ]/.test(markup)) marks |= Mark.lowercase;
  if (markup.includes("\n") && listOfTwo.test(markup)) marks |= Mark.lists;
  if (markup.includes("`")) marks |= Mark.code;
  return marks;
}
