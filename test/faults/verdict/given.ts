import type { ProxiedRequest } from "../../sandbox/proxy-rules.ts";
import { shownText } from "../../sandbox/slack/index.ts";
import { writeIn } from "../injection/writes.ts";
import type { Stage } from "../stage.ts";
import { type Given, kikisMessages, workCardsOf } from "../workload/giving.ts";
import { givenBack } from "../workload/people.ts";
import { broken, exactlyOne, type Finding, undone } from "./finding.ts";

export interface GivenEvidence extends Given {
  /** The issues of that title, or the calls to make one that reached Paperclip, which can hide a repeat. */
  issues: number;
  cards: number;
  wasGivenBack: boolean;
  status?: string;
  /** The messages that mention the giver, and say how it ended. */
  results: string[];
}

const ENDINGS: Record<string, RegExp> = { done: /\bdone\b/i, cancelled: /\bcancelled\b/i };

export async function givenEvidence(
  stage: Stage,
  given: Given,
  arrived: ProxiedRequest[],
): Promise<GivenEvidence> {
  const { company, leads } = stage;
  const { title } = given;
  const issues = (await company.issues({ q: title })).filter((issue) => issue.title === title);
  const calls = arrived.filter((request) => writeIn(request) === "new work" && request.body.includes(title));
  const [issue] = issues;
  const results = kikisMessages(stage).filter(
    ({ text }) =>
      text.includes(`<@${leads[0].id}>`) &&
      text.includes(title) &&
      Object.values(ENDINGS).some((ending) => ending.test(text)),
  );
  return {
    ...given,
    issues: Math.max(issues.length, calls.length),
    cards: workCardsOf(stage, given).length,
    wasGivenBack: givenBack(leads[0], title).length > 0,
    status: issue?.status,
    results: results.map(({ text }) => shownText({ text })),
  };
}

export function* judgeGiven(given: GivenEvidence): Generator<Finding> {
  const { issues, status = "", results } = given;
  const about = `"${given.title}" (${given.way})`;
  if (given.awaitsAnswer) yield undone(`${about} has had no answer`);
  if (!given.wasPressed && issues > 0) yield broken(`${about} was made, though nobody pressed Start`);
  if (issues === 0) {
    if (given.wasTaken && !given.wasGivenBack) yield undone(`${about} was given, and is lost`);
    return;
  }
  yield* exactlyOne(issues, `Issues made of ${about}`);
  yield* exactlyOne(given.cards, `Cards of ${about}`);
  const ending = ENDINGS[status];
  if (ending) yield* exactlyOne(results.length, `Results of ${about}`);
  if (results.some((result) => !ending?.test(result)))
    yield broken(`${about} is in ${status}, but its giver heard: ${results.join(" ")}`);
}
