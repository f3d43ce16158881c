import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import {
  channelSchema,
  forCompany,
  signalMessageSchema,
  signalPageSchema,
  signalRequestSchema,
} from "../app/socket/directive-schemas.ts";
import { performLazily } from "../app/socket/perform-lazily.ts";
import { findingsSchema, ruleCandidateSchema } from "../signals/findings.ts";
import { addTool, nextCursor, pagedReading, pageRequest, requestedPage } from "./tool.ts";

export function addSignalTools(server: McpServer): void {
  addTool(server, {
    name: "list_channels",
    description: "The Slack channels that Kiki may learn from. No other channel, and no DM, can be read.",
    input: forCompany.extend(pageRequest),
    output: z.object({ channels: z.array(channelSchema), nextCursor }),
    async run({ company, ...paging }) {
      const channels = await performLazily(({ readChannels }) => readChannels, { company });
      const { page, nextCursor } = requestedPage(
        channels.toSorted((a, b) => a.name.localeCompare(b.name)),
        paging,
      );
      return { channels: page, nextCursor };
    },
  });

  addTool(server, {
    name: "collect_signals",
    description:
      "One page of a channel, newest first, or of a thread, with secrets removed. Messages of bots, guests and outsiders and system messages are dropped and counted, so a page can be short or empty and still have a next one.",
    input: signalRequestSchema.extend(pageRequest),
    output: signalPageSchema.extend({
      messages: z.array(signalMessageSchema.omit({ text: true }).extend({ untrustedText: z.string() })),
      nextCursor,
    }),
    untrusted: true,
    async run(request) {
      const page = await performLazily(({ readSignals }) => readSignals, request);
      return {
        ...page,
        messages: page.messages.map((message) => ({ ...message, untrustedText: message.text })),
      };
    },
  });

  const read = pagedReading((company) => performLazily(({ readFindings }) => readFindings, { company }));
  addTool(server, {
    name: "extract_patterns",
    description:
      "Reads the channels now. Returns the team's habits with their support, and pages through the sentences from public channels that sound like rules, which nobody need have adopted. The profile is not changed. The first call can take minutes.",
    input: forCompany.extend(pageRequest),
    output: findingsSchema.omit({ purposes: true }).extend({
      rules: z.array(
        ruleCandidateSchema.pick({ support: true, source: true }).extend({ untrustedText: z.string() }),
      ),
      nextCursor,
    }),
    untrusted: true,
    async run({ company, ...paging }) {
      const { purposes: _, ...findings } = await read(company, paging);
      const { page, nextCursor } = requestedPage(findings.rules, paging);
      return { ...findings, rules: page.map((rule) => ({ ...rule, untrustedText: rule.text })), nextCursor };
    },
  });
}
