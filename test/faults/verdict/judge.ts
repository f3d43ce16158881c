import { NUDGE_LIMIT } from "../stage.ts";
import { falseClaims } from "./claims.ts";
import type { Evidence } from "./evidence.ts";

/** `undone` is work that Kiki may yet get to. Nothing mends what is `broken`. */
export interface Finding {
  kind: "broken" | "undone";
  text: string;
}

const broken = (text: string): Finding => ({ kind: "broken", text });
const undone = (text: string): Finding => ({ kind: "undone", text });

function* exactlyOne(count: number, what: string): Generator<Finding> {
  if (count !== 1) yield (count === 0 ? undone : broken)(`${what}: ${count}, not 1`);
}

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
  const wanted = choice === "rejected" ? "cancelled" : assign ? "done" : "todo";
  if (status !== wanted) yield undone(`${identifier} is in ${status}, not ${wanted}`);
  const lastWords = [`*${word}* by <@${deciderId}>`, ...(assign ? ["*Done*"] : [])];
  for (const words of lastWords.filter((words) => cards.some((card) => !card.includes(words))))
    yield undone(`The card of ${identifier} does not say ${words}`);
}

function* judgeStall({
  identifier,
  nudges,
  notes,
  escalations,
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
