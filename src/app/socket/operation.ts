import type { z } from "zod";
import type { Store } from "../../../db/database.ts";
import { UserError } from "../../base/errors.ts";
import type { Log } from "../../base/log.ts";
import { pickConfigured } from "../../config/pick-named.ts";
import type { CompanyContext, Kiki } from "../../context.ts";

/** The process that has the database open: the bot, or else the command itself. */
export interface Host {
  store: Pick<Store, "db" | "locks">;
  log: Log;
  /** Needs the settings and Slack, which `store` alone does not. */
  kiki(): Promise<Kiki>;
}

/** Something that a command needs done on stored state. Its input and output travel as JSON. */
export interface Operation<Input, Output> {
  name: string;
  /** Without this, its host's database, Slack and Paperclip all refuse to write. */
  writes?: true;
  input: z.ZodType<Input>;
  output: z.ZodType<Output>;
  run(host: Host, input: Input): Promise<Output>;
}

export type AnyOperation = Operation<unknown, unknown>;

/** The company that was typed, or else all of them. */
export async function companiesOf(host: Host, typed: string | undefined): Promise<CompanyContext[]> {
  const { companies } = await host.kiki();
  if (companies.length === 0) throw new UserError("Kiki is still starting. Try again in a moment.");
  const named = companies.map((ctx) => ({ ...ctx.company, ctx }));
  return typed === undefined ? companies : [pickConfigured(typed, named).ctx];
}
