import { z } from "zod";
import type { CompanyContext } from "../../context.ts";

export const historyPageSchema = z.object({
  messages: z.array(z.unknown()),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

/** The timestamp at which the history that counts begins. */
export function windowStart({ company, now }: Pick<CompanyContext, "company" | "now">): string {
  return ((now().getTime() - (company.signals ? company.signals.window : 0)) / 1000).toFixed(6);
}
