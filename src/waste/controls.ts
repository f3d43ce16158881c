import { z } from "zod";
import { agentSchema } from "../reaper/controls.ts";
import { Control } from "../slack/controls.ts";

const intendedSchema = agentSchema.extend({ kind: z.enum(["idle", "chain"]) });
/** A long run is named by its id, and a costly issue by its own. `from` is the run's start or the mark in cents. */
const runSchema = z.object({
  kind: z.enum(["long_run", "costly"]),
  id: z.string(),
  issueId: z.string().optional(),
  from: z.number(),
});

export type IntendedValue = z.output<typeof intendedSchema>;
export type RunTarget = z.output<typeof runSchema>;

export const skipIdleButton = new Control("waste_skip_idle", "change", agentSchema);
export const intendedButton = new Control("waste_intended", "change", intendedSchema);
export const undoIntendedButton = new Control("waste_undo_intended", "change", intendedSchema);
export const stopRunButton = new Control("waste_stop", "change", runSchema);
export const letRunButton = new Control("waste_let_run", "change", runSchema);
