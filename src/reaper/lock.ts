import type { CompanyContext } from "../context.ts";

/** Sweeps, buttons and commands take turns, across replicas too. */
export function withReaperLock<T>(ctx: CompanyContext, work: () => Promise<T>): Promise<T> {
  return ctx.locks.exclusive(`reaper:${ctx.company.id}`, work);
}
