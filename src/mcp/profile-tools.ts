import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { forCompany, shownProfileSchema } from "../app/socket/directive-schemas.ts";
import { performLazily } from "../app/socket/perform-lazily.ts";
import { directivesReportSchema } from "../directives/delivery/problems.ts";
import { roleSchema } from "../directives/roles.ts";
import { addTool } from "./tool.ts";

export function addProfileTools(server: McpServer): void {
  addTool(server, {
    name: "get_profile",
    description:
      "The stored team profile: each pattern with its evidence and state, and the adopted rules. A rule without a role is for all agents. The text of a rule from a private channel is hidden.",
    input: forCompany,
    output: shownProfileSchema.extend({
      rules: z.array(z.object({ untrustedText: z.string(), role: roleSchema.optional() })),
    }),
    untrusted: true,
    async run(request) {
      const profile = await performLazily(({ readProfile }) => readProfile, request);
      return { ...profile, rules: profile.rules.map(({ text, role }) => ({ untrustedText: text, role })) };
    },
  });

  addTool(server, {
    name: "get_directives",
    description:
      "What one agent is told about the team, and whether that is written in its instructions file now. Written does not mean that a resumed conversation has seen it.",
    input: forCompany.extend({ agent: z.string().describe("Its name or id.") }),
    output: directivesReportSchema.omit({ text: true }).extend({ untrustedText: z.string() }),
    untrusted: true,
    async run(request) {
      const report = await performLazily(({ readDirectives }) => readDirectives, request);
      return { ...report, untrustedText: report.text };
    },
  });
}
