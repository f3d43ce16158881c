import postgres from "postgres";
import { eventually } from "../eventually.ts";
import type { Company } from "./company.ts";
import type { Json } from "./request.ts";
import type { PaperclipAddress } from "./server.ts";

export type RoutineOptions = {
  title: string;
  assigneeAgentId: string;
  /** Default: daily, ten minutes ago. */
  cron?: string;
  /** Other fields, such as `projectId` and `concurrencyPolicy`, go to Paperclip as they are. */
  [field: string]: unknown;
};

export type Routine = {
  id: string;
  triggerId: string;
  /** As a person would, outside its schedule. */
  fire(body?: object): Promise<Json>;
  /** Newest first. */
  firings(): Promise<Json[]>;
  /** Moves its past a day back, and makes the default schedule's slot of ten minutes ago due. */
  makeDue(): Promise<void>;
  /** The same, and waits until Paperclip's scheduler has taken the slot up, for better or worse. */
  slotCame(): Promise<void>;
};

const MINUTE = 60_000;

export async function createRoutine(
  paperclip: PaperclipAddress,
  company: Company,
  { cron, ...fields }: RoutineOptions,
): Promise<Routine> {
  const slot = new Date(Math.floor(Date.now() / MINUTE - 10) * MINUTE);
  const cronExpression = cron ?? `${slot.getUTCMinutes()} ${slot.getUTCHours()} * * *`;
  const { id } = await company.request("POST", `/companies/${company.id}/routines`, {
    status: "active",
    ...fields,
  });
  const schedule = { kind: "schedule", cronExpression, timezone: "UTC" };
  const { trigger } = await company.request("POST", `/routines/${id}/triggers`, schedule);

  async function makeDue(): Promise<void> {
    const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
    await sql`
      with routine as (update routines set updated_at = updated_at - interval '1 day' where id = ${id}),
      firings as (
        update routine_runs set triggered_at = triggered_at - interval '1 day', created_at = created_at - interval '1 day'
        where routine_id = ${id})
      update routine_triggers set next_run_at = ${slot} where id = ${trigger.id}`.finally(() => sql.end());
  }

  return {
    id,
    triggerId: trigger.id,
    fire: (body = {}) => company.request("POST", `/routines/${id}/run`, body),
    firings: () => company.request("GET", `/routines/${id}/runs`),
    makeDue,
    async slotCame() {
      await makeDue();
      const isTakenUp = async (): Promise<boolean> =>
        new Date((await company.request("GET", `/routines/${id}`)).triggers[0].nextRunAt) > slot;
      await eventually(isTakenUp, { timeout: 150_000, interval: 500, what: "Paperclip's scheduler" });
    },
  };
}
