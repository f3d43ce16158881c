import pLimit from "p-limit";
import type { ProxiedRequest } from "../../sandbox/proxy-rules.ts";
import { type Message, textOf } from "../../sandbox/slack/index.ts";
import { allClearsOf, reportsOf, type Spell } from "../injection/lasting.ts";
import { type Write, writeIn } from "../injection/writes.ts";
import type { Stage } from "../stage.ts";
import { type Given, kikisMessages } from "../workload/giving.ts";
import { givenBack } from "../workload/people.ts";
import { cardsOf, type Proposed } from "../workload/proposals.ts";
import type { Remedied } from "../workload/remedies.ts";
import { type Answer, type Asked, requestDmsOf, requestOn } from "../workload/requests.ts";
import type { Directives, Instructed } from "../workload/rules.ts";
import { escalationNotes, escalationsOf, nudgesOn, type Stalled } from "../workload/stalls.ts";
import { type Alarms, alarmsOf } from "./alarms.ts";
import { type Sighting, standingOf } from "./claims.ts";
import { type GivenEvidence, givenEvidence } from "./given.ts";
import { type RemedyEvidence, remedyEvidence } from "./remedies.ts";

// All of this is read from Paperclip, from Slack and from the wire. Kiki's database is never opened.

/** What the workload has set in motion, and what was seen on the way. */
export interface Ledger {
  proposed: Proposed[];
  stalled: Stalled[];
  remedied: Remedied[];
  given: Given[];
  asked: Asked[];
  directives: Directives;
  spells: Spell[];
  mostAlarms: Map<string, number>;
  sightings: Sighting[];
  requests: ProxiedRequest[][];
  calmSince?: Date;
}

export interface Evidence {
  proposals: (Proposed &
    Sighting["issue"] & {
      cards: string[];
      /** Kiki's comments on it. */
      decisions: string[];
      /** How many requests with a decision reached Paperclip, which hides a repeated comment. */
      writes: number;
    })[];
  sightings: Sighting[];
  stalls: (Stalled & { nudges: number; notes: number; escalations: number[]; toDeputy: number })[];
  remedies: RemedyEvidence[];
  given: GivenEvidence[];
  requests: (Omit<Asked, "answers"> & {
    /** The DMs of each person who may answer from the start. */
    dms: string[][];
    toDeputy: number;
    answers: (Answer & { stands: boolean; wasGivenBack: boolean })[];
    /** How many answers reached Paperclip, and how many calls to wake the agent. */
    writes: number;
    wakes: number;
    status: string;
  })[];
  /** For each lead, how often they were told of it, and of its end. */
  spells: { kind: Spell["kind"]; reports: number[]; allClears: number[] }[];
  alarms: Alarms[];
  /** The first lines of the messages that still ask for someone. */
  openNotices: string[];
  reviews: { identifier: string; slot: string; inCalm: boolean }[];
  instructions: (Omit<Instructed, "read"> & { content: string })[];
  rule: string;
  repeatedKeys: string[];
}

export async function gatherEvidence(stage: Stage, ledger: Ledger): Promise<Evidence> {
  const { company, leads, approvers, deputy } = stage;
  const arrived = ledger.requests
    .flat()
    .filter(({ forwarded, method, path }) => forwarded && method !== "GET" && !/^\/api\/\w+\./.test(path));
  const writesOf = (write: Write, id: string) =>
    arrived.filter(
      (request) =>
        (write === "wake" ? request.body : request.path).includes(id) && writeIn(request) === write,
    );
  const few = pLimit(4);

  const proposals = await few.map(ledger.proposed, async (proposal) => ({
    ...proposal,
    cards: cardsOf(stage, proposal).map((card) => textOf(card)),
    ...(await standingOf(stage, proposal.id)),
    decisions: (await company.comments(proposal.id))
      .map(({ body }) => body)
      .filter((body) => body.includes("through Kiki")),
    writes: writesOf("decision", proposal.id).length,
  }));
  const stalls = await few.map(ledger.stalled, async (stall) => {
    const dms = leads.map((lead) => escalationsOf(lead, stall));
    const remediedAt = ledger.remedied.find(({ id }) => id === stall.id)?.since ?? Date.now();
    const sent = writesOf("nudge", stall.id).filter(({ at }) => Number(at) < remediedAt);
    // Paperclip gives a comment back only while no run has had it.
    const takenBack = arrived.filter(
      ({ method, path, status, at }) =>
        method === "DELETE" && path.includes(stall.id) && status === 200 && Number(at) < remediedAt,
    );
    return {
      ...stall,
      nudges: Math.max(await nudgesOn(stage, stall, remediedAt), sent.length - takenBack.length),
      notes: await escalationNotes(stage, stall),
      escalations: dms.map(({ length }) => length),
      toDeputy: escalationsOf(deputy, stall).length,
    };
  });
  const requests = await few.map(ledger.asked, async (asked) => {
    const { id = "none", status, result, decisionNote } = (await requestOn(stage, asked)) ?? {};
    const held = JSON.stringify({ status, result, decisionNote });
    return {
      ...asked,
      dms: [...leads, ...approvers].map((person) => requestDmsOf(person, asked).map((dm) => textOf(dm))),
      toDeputy: requestDmsOf(deputy, asked).length,
      answers: asked.answers.map((answer) => ({
        ...answer,
        stands: held.includes(answer.shows),
        wasGivenBack: [...approvers, deputy].some(
          (person) => person.id === answer.userId && givenBack(person, answer.shows).length > 0,
        ),
      })),
      writes: writesOf("answer", id).length,
      wakes: writesOf("wake", asked.id).length,
      status: (await company.issue(asked.id)).status,
    };
  });
  const spells = ledger.spells.map((spell) => ({
    kind: spell.kind,
    reports: leads.map((lead) => reportsOf(lead, spell, ledger.spells).length),
    allClears: leads.map(
      (lead) => reportsOf(lead, spell, ledger.spells).flatMap((report) => allClearsOf(lead, report)).length,
    ),
  }));
  const reviews = (await company.issues({ assigneeAgentId: stage.po.id })).map(
    ({ identifier, title, createdAt }) => ({
      identifier,
      slot: /\((.*)\)$/.exec(title)?.[1] ?? title,
      inCalm: ledger.calmSince !== undefined && new Date(createdAt) > ledger.calmSince,
    }),
  );
  const { agents, rule } = ledger.directives;
  const instructions = agents.map(({ name, above, below, read }) => ({
    name,
    above,
    below,
    content: read(),
  }));
  return {
    proposals,
    sightings: ledger.sightings,
    stalls,
    remedies: await few.map(ledger.remedied, (issue) => remedyEvidence(stage, issue)),
    given: await few.map(ledger.given, (given) => givenEvidence(stage, given, arrived)),
    requests,
    spells,
    alarms: leads.map((lead) => alarmsOf(stage, lead, ledger.mostAlarms)),
    openNotices: keyedMessages(stage)
      .filter(({ metadata }) => metadata?.event_payload.notice && metadata.event_payload.open)
      .map(({ text }) => text),
    reviews,
    instructions,
    rule,
    repeatedKeys: repeatedKeys(stage),
  };
}

/** Without the DMs that carry no key: Slack's alarm, and a private reply where Kiki is out of its channel. */
function keyedMessages(stage: Stage): Message[] {
  return kikisMessages(stage).filter(({ channel, metadata }) => metadata || !channel.startsWith("D"));
}

/** Any message that Slack holds twice, be it a card, a DM or a reply. */
export function repeatedKeys(stage: Stage): string[] {
  const seen = new Set<unknown>();
  return keyedMessages(stage)
    .map(({ metadata }) => String(metadata?.event_payload.kiki_key))
    .filter((key) => seen.has(key) || !seen.add(key));
}
