import pLimit from "p-limit";
import type { ProxiedRequest } from "../../sandbox/proxy-rules.ts";
import { type Message, textOf } from "../../sandbox/slack/index.ts";
import { type Write, writeIn } from "../injection/writes.ts";
import type { Stage } from "../stage.ts";
import { cardsOf, type Proposed } from "../workload/proposals.ts";
import type { Directives, Instructed } from "../workload/rules.ts";
import { escalationNotes, escalationsOf, nudgesOn, type Stalled } from "../workload/stalls.ts";
import { type Sighting, standingOf } from "./claims.ts";

// All of this is read from Paperclip, from Slack and from the wire. Kiki's database is never opened.

/** What the workload has set in motion, and what was seen on the way. */
export interface Ledger {
  proposed: Proposed[];
  stalled: Stalled[];
  directives: Directives;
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
  stalls: (Stalled & { nudges: number; notes: number; escalations: number[] })[];
  reviews: { identifier: string; slot: string; inCalm: boolean }[];
  instructions: (Omit<Instructed, "read"> & { content: string })[];
  rule: string;
  repeatedKeys: string[];
}

export async function gatherEvidence(stage: Stage, ledger: Ledger): Promise<Evidence> {
  const { company, leads } = stage;
  const arrived = ledger.requests.flat().filter(({ forwarded, method }) => forwarded && method === "PATCH");
  const writesOf = (write: Write, id: string) =>
    arrived.filter((request) => request.path.endsWith(id) && writeIn(request) === write);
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
    return {
      ...stall,
      nudges: Math.max(await nudgesOn(stage, stall), writesOf("nudge", stall.id).length),
      notes: await escalationNotes(stage, stall),
      escalations: dms.map(({ length }) => length),
    };
  });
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
    reviews,
    instructions,
    rule,
    repeatedKeys: repeatedKeys(stage),
  };
}

function kikiMessages({ slack, channel, leads }: Stage): Message[] {
  return [...channel.messages(), ...leads.flatMap((lead) => lead.dms())].flatMap((message) => [
    message,
    ...slack.thread(message),
  ]);
}

/** Any message that Slack holds twice, be it a card, a DM or a reply. */
export function repeatedKeys(stage: Stage): string[] {
  const seen = new Set<unknown>();
  return kikiMessages(stage)
    .map(({ metadata }) => String(metadata?.event_payload.kiki_key))
    .filter((key) => seen.has(key) || !seen.add(key));
}
