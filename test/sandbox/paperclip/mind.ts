import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Company } from "./company.ts";
import type { Step } from "./script.ts";

export interface Turn {
  runId: string;
  issueId?: string;
  agentId: string;
  /** Only `claude_local` is given one. */
  prompt?: string;
}

export interface Mind {
  /** For each agent that is to take its steps from `decide`. */
  script: Step[];
  stop(): void;
}

/** Lets a test decide what scripted agents do, as each run begins. */
export async function startMind(decide: (turn: Turn) => Promise<Step[]>): Promise<Mind> {
  const server = createServer(async (request, response) => {
    // A run can be stopped, or its company archived, while it asks.
    const steps = await json(request)
      .then((turn) => decide(turn as Turn))
      .catch(() => []);
    response.end(JSON.stringify(steps));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    script: [{ do: "consult", url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }],
    stop: () => server.close().closeAllConnections(),
  };
}

/** What a run is told: its prompt, and Kiki's notes on the issue if the prompt sends it there. */
export async function toldIn(company: Company, { issueId, prompt = "" }: Turn): Promise<string> {
  if (!issueId || !/document\W+kiki\b|\bkiki\W+document/i.test(prompt)) return prompt;
  const notes = (await company.documents(issueId)).find(({ key }) => key === "kiki");
  return `${prompt}\n${notes?.body ?? ""}`;
}
