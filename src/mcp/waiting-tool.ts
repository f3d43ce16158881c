import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { performLazily } from "../app/socket/perform-lazily.ts";
import { waitingSchema } from "../app/socket/waiting-schema.ts";
import { addTool, nextCursor, pagedReading, pageRequest, requestedPage } from "./tool.ts";

export function addWaitingTool(server: McpServer): void {
  const read = pagedReading(async (company) => {
    const { readWaiting } = await import("../app/socket/waiting-operation.ts");
    return performLazily(() => readWaiting, { company });
  });
  addTool(server, {
    name: "list_waiting",
    description:
      "What waits on people, most urgent first: agents' questions, approvals, reviews and budget stops, stalls that need a lead, and proposals to decide or assign. It is as Kiki last saw it.",
    input: z.object({
      company: z.string().optional().describe("Its name, issue prefix or id. Default: all."),
      ...pageRequest,
    }),
    output: waitingSchema.extend({ nextCursor }),
    untrusted: true,
    async run({ company, ...paging }) {
      const { items, caveats } = await read(company, paging);
      const { page, nextCursor } = requestedPage(items, paging);
      return { items: page, caveats, nextCursor };
    },
  });
}
