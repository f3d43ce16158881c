import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { CompanyContext } from "../context.ts";
import { type Agent, timerInterval } from "../paperclip/agents.ts";

// Paperclip can answer and yet start nothing. `src/routines` finds that out, and has the one notice of it.

const STATE = "halt";

const haltSchema = z.object({
  /** With only its `scheduler` stopped, it still starts what it is asked to. */
  why: z.enum(["drain", "refusing", "scheduler"]),
  since: z.coerce.date(),
});

export type Halt = z.output<typeof haltSchema>;

export async function readHalt(ctx: CompanyContext): Promise<Halt | undefined> {
  return (await readState(ctx, STATE, haltSchema.nullable())) ?? undefined;
}

export function saveHalt(ctx: CompanyContext, halt: Halt | undefined): Promise<void> {
  return writeState(ctx, STATE, halt ?? null);
}

export function haltStops(halt: Halt | undefined, agent: Agent | undefined): boolean {
  return Boolean(halt && agent && (halt.why !== "scheduler" || timerInterval(agent)));
}
