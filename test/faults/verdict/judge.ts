import { NUDGE_LIMIT } from "../stage.ts";
import { reasonAgainst } from "../workload/proposals.ts";
import { falseClaims } from "./claims.ts";
import type { Evidence } from "./evidence.ts";
import { broken, exactlyOne, type Finding, undone } from "./finding.ts";
import { judgeGiven } from "./given.ts";
import { judgeRemedy } from "./remedies.ts";

const ANSWERED = "(answered|accepted|declined|approved|rejected)";

export function judge(evidence: Evidence): Finding[] {
  return [
    ...evidence.proposals.flatMap((proposal) => [...judgeProposal(proposal)]),
    ...evidence.sightings.flatMap((sighting) =>
      falseClaims(sighting).map((claim) =>
        broken(
          `The card of ${sighting.identifier} said ${claim} while the issue was in ${sighting.issue.status}`,
        ),
      ),
    ),
    ...evidence.stalls.flatMap((stall) => [...judgeStall(stall)]),
    ...evidence.remedies.flatMap((remedy) => [...judgeRemedy(remedy)]),
    ...evidence.given.flatMap((given) => [...judgeGiven(given)]),
    ...evidence.requests.flatMap((request) => [...judgeRequest(request)]),
    ...evidence.spells.flatMap((spell) => [...judgeSpell(spell)]),
    ...evidence.alarms.flatMap((alarms, lead) => [...judgeAlarms(alarms, `lead ${lead + 1}`)]),
    ...evidence.openNotices.map((text) => undone(`This notice has not ended: ${text}`)),
    ...judgeReviews(evidence.reviews),
    ...evidence.instructions.flatMap((file) => [...judgeInstructions(file, evidence.rule)]),
    ...evidence.repeatedKeys.map((key) => broken(`Slack holds the message ${key} twice`)),
  ];
}

function* judgeProposal(proposal: Evidence["proposals"][number]): Generator<Finding> {
  const { identifier, choice, assign, deciderId, status, cards, decisions, writes } = proposal;
  yield* exactlyOne(cards.length, `Cards of ${identifier}`);
  if (!choice) {
    if (status !== "backlog" || writes > 0) yield broken(`${identifier} was decided, though no approver did`);
    if (cards.some((card) => !card.includes("[Approve]")))
      yield undone(`The card of ${identifier} cannot be decided`);
    return;
  }
  const word = choice === "approved" ? "Approved" : "Rejected";
  yield* exactlyOne(Math.max(decisions.length, writes), `Decisions written to ${identifier}`);
  if (decisions.some((body) => !body.startsWith(word) || !body.includes(deciderId)))
    yield broken(`${identifier} got another decision than the first valid one`);
  const isTyped = choice === "rejected" && proposal.by === "button";
  if (isTyped && decisions.some((body) => !body.includes(reasonAgainst(proposal))))
    yield broken(`${identifier} was rejected without the reason that was typed`);
  const wanted = choice === "rejected" ? "cancelled" : assign ? "done" : "todo";
  if (status !== wanted) yield undone(`${identifier} is in ${status}, not ${wanted}`);
  const lastWords = [`*${word}* by <@${deciderId}>`, ...(assign ? ["*Done"] : [])];
  for (const words of lastWords.filter((words) => cards.some((card) => !card.includes(words))))
    yield undone(`The card of ${identifier} does not say ${words}`);
}

function* judgeStall({
  identifier,
  nudges,
  notes,
  escalations,
  toDeputy,
  inCalm,
}: Evidence["stalls"][number]): Generator<Finding> {
  if (nudges > NUDGE_LIMIT)
    yield broken(`${identifier} got ${nudges} nudges, past the limit of ${NUDGE_LIMIT}`);
  // Amid faults there may be fewer, as Kiki gives up on nudges that keep failing.
  if (inCalm && nudges < NUDGE_LIMIT)
    yield undone(`${identifier} got only ${nudges} of its ${NUDGE_LIMIT} nudges`);
  for (const [lead, count] of escalations.entries())
    yield* exactlyOne(count, `Escalations of ${identifier} to lead ${lead + 1}`);
  yield* exactlyOne(notes, `Notes of the escalation on ${identifier}`);
  yield* exactlyOne(toDeputy, `Escalations of ${identifier} to the deputy`);
}

function* judgeRequest(request: Evidence["requests"][number]): Generator<Finding> {
  const { identifier, dms, toDeputy, answers, writes, wakes, status } = request;
  for (const [person, { length }] of dms.entries())
    yield* exactlyOne(length, `Notices of the request on ${identifier} to approver ${person + 1}`);
  if (request.isLeftToDeputy || toDeputy > 0)
    yield* exactlyOne(toDeputy, `Notices of the request on ${identifier} to the deputy`);
  const standing = answers.filter(({ stands }) => stands);
  yield* exactlyOne(standing.length, `Answers that stand on ${identifier}`);
  if (writes > 1) yield broken(`${writes} answers to ${identifier} reached Paperclip`);
  if (wakes > 1) yield broken(`The agent of ${identifier} was woken ${wakes} times`);
  if (status !== "done") yield undone(`The agent of ${identifier} has not had its answer`);
  for (const { shows, wasTyped, stands, wasGivenBack } of answers)
    if (wasTyped && !stands && !wasGivenBack) yield undone(`These words are lost: ${shows}`);
  for (const { userId, stands } of answers) {
    const credits = (dm: string) => new RegExp(`<@${userId}> ${ANSWERED}`).test(dm);
    if (stands && !dms.flat().every(credits))
      yield undone(`A notice of ${identifier} does not say who answered`);
    if (!stands && dms.flat().some(credits))
      yield undone(`A notice of ${identifier} shows an answer that Paperclip does not have`);
  }
}

function* judgeSpell({ kind, reports, allClears }: Evidence["spells"][number]): Generator<Finding> {
  for (const [lead, count] of reports.entries())
    yield* exactlyOne(count, `Reports of "${kind}" to lead ${lead + 1}`);
  for (const [lead, count] of kind === "Paperclip down" ? allClears.entries() : [])
    yield* exactlyOne(count, `Messages to lead ${lead + 1} that Paperclip is back`);
}

function* judgeAlarms(
  { scheduled, most, heard }: Evidence["alarms"][number],
  lead: string,
): Generator<Finding> {
  if (scheduled !== 1) yield undone(`Alarms scheduled for ${lead}: ${scheduled}, not 1`);
  // A move schedules the new one before it removes the old.
  if (most > 2) yield broken(`Slack held ${most} alarms for ${lead} at once`);
  if (heard.some((what, index) => what !== (index % 2 === 0 ? "missing" : "back")))
    yield broken(`Of Kiki's absence, ${lead} heard: ${heard.join(", ")}`);
  else if (heard.at(-1) === "missing") yield undone(`Kiki has not told ${lead} that it is back`);
}

function* judgeReviews(reviews: Evidence["reviews"]): Generator<Finding> {
  for (const slot of new Set(reviews.map((review) => review.slot)))
    yield* exactlyOne(reviews.filter((review) => review.slot === slot).length, `Reviews for ${slot}`);
  if (!reviews.some(({ inCalm }) => inCalm)) yield undone("No review has begun since the faults stopped");
}

const BLOCK = /\r\n\r\n<!-- kiki:directives -->\r\n(.*?)\r\n<!-- \/kiki:directives -->\r\n/s;

function* judgeInstructions(
  { name, above, below, content }: Evidence["instructions"][number],
  rule: string,
): Generator<Finding> {
  if (content.replace(BLOCK, "") !== above + below)
    yield broken(`The instructions of ${name} are damaged outside Kiki's block`);
  if (!BLOCK.exec(content)?.[1]?.includes(rule)) yield undone(`The directives of ${name} lack "${rule}"`);
}
