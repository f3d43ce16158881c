import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import type { CompanyContext } from "../context.ts";

const STATE = "routines";
const time = z.coerce.date();

/** What Paperclip's lists stop showing once a routine is edited or fires again. */
const spellSchema = z.object({
  /** Of its notice. It stays, or a cure for what several share would send a DM for each. */
  key: z.string(),
  since: time,
  /** Only a firing from then on makes it good. */
  failedAt: time.optional(),
  /** Paperclip's scheduler had not got round to it. */
  wasOverdue: z.boolean().optional(),
});

const stateSchema = z.object({
  /** Each routine or timer that is not working, by its id or its agent's. */
  spells: z.record(z.string(), spellSchema).default({}),
  /** When the last halt ended, or a person said to try again. What Paperclip did before says nothing now. */
  clearedAt: time.optional(),
  /** For the overviews, which ask Paperclip nothing. */
  routines: z
    .array(z.object({ projectId: z.string().nullable(), is: z.enum(["on", "off", "failing"]) }))
    .default([]),
});

export type Spell = z.output<typeof spellSchema>;
export type RoutinesState = z.output<typeof stateSchema>;

export const NO_STATE: RoutinesState = stateSchema.parse({});

export async function readRoutinesState(ctx: CompanyContext): Promise<RoutinesState> {
  return (await readState(ctx, STATE, stateSchema)) ?? NO_STATE;
}

export function saveRoutinesState(ctx: CompanyContext, state: RoutinesState): Promise<void> {
  return writeState(ctx, STATE, state);
}

export function withRoutinesLock<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(`routines:${ctx.company.id}`, work);
}
