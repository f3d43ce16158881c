import { z } from "zod";
import type { CompanyScope } from "../../../db/database.ts";
import { type RuleStatus, selectRules } from "../../../db/directives/rules.ts";
import { ruleCandidateSchema } from "../../signals/findings.ts";
import { roleSchema } from "../text/roles.ts";

export const ruleSchema = z.object({
  /** That of the sentence as first offered, so that an edit does not make it new. */
  key: z.string(),
  text: z.string(),
  status: z.enum(["offered", "adopted", "dismissed"]),
  /** Without one, it is for all agents. */
  role: roleSchema.optional(),
  /** Missing for a rule that a person added. */
  found: ruleCandidateSchema.pick({ source: true, support: true }).optional(),
  decided: z.object({ by: z.string(), at: z.iso.datetime() }).optional(),
});
export type Rule = z.output<typeof ruleSchema>;

export async function listRules(scope: CompanyScope, status?: RuleStatus): Promise<Rule[]> {
  return z.array(ruleSchema).parse(await selectRules(scope, { status }));
}

export async function findRule(scope: CompanyScope, key: string): Promise<Rule | undefined> {
  return z.array(ruleSchema).parse(await selectRules(scope, { key }))[0];
}

export function isPrivate({ found }: Pick<Rule, "found">): boolean {
  return found?.source.private ?? false;
}
