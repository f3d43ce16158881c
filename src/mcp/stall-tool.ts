import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { addTool, nextCursor, pagedReading, pageRequest, requestedPage } from "./tool.ts";

const stallSchema = z.object({
  issue: z.string(),
  company: z.string(),
  untrustedTitle: z.string(),
  agent: z.string(),
  status: z.string(),
  priority: z.string(),
  cause: z.string(),
  behind: z.int().describe("How many issues wait for this one."),
  since: z.iso.datetime(),
  untrustedEvidence: z.string().describe("Why it is a stall. It can quote an agent or its error."),
  nudges: z.int().describe("Kiki's unanswered nudges."),
  escalated: z.boolean(),
  next: z.string().describe("What a running Kiki would do."),
  url: z.string(),
});

export function addStallTool(server: McpServer): void {
  const read = pagedReading(async (company) => (await import("./scan-stalls.ts")).scanStalls(company));
  addTool(server, {
    name: "list_stalls",
    description:
      "The issues that are stalled in Paperclip now, most urgent first in each company, with the cause. What only waits behind one is counted under it. Snoozed ones count as set aside.",
    input: z.object({
      company: z.string().optional().describe("Its name, issue prefix or id. Default: all."),
      ...pageRequest,
    }),
    output: z.object({
      stalls: z.array(stallSchema),
      counts: z
        .object({ stalled: z.int(), waiting: z.int(), unread: z.int(), moving: z.int(), aside: z.int() })
        .describe("Every open issue, counted once by whose move it is."),
      problems: z.array(z.object({ where: z.string(), why: z.string() })).describe("What could not be read."),
      nextCursor,
    }),
    untrusted: true,
    async run({ company, ...paging }) {
      const { stalls, counts, problems } = await read(company, paging);
      const { page, nextCursor } = requestedPage(stalls, paging);
      const shown = page.map((stall) => ({
        ...stall,
        since: stall.since.toISOString(),
        untrustedTitle: stall.title,
        untrustedEvidence: stall.evidence,
      }));
      return { stalls: shown, counts, problems, nextCursor };
    },
  });
}
