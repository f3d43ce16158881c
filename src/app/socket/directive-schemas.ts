import { z } from "zod";
import { profileSchema } from "../../directives/profile/profile.ts";
import { roleSchema } from "../../directives/roles.ts";
import { findingsSchema } from "../../signals/findings.ts";

// Apart from the operations, so that the MCP server can describe its tools without loading a database.

export const forCompany = z.object({
  company: z.string().optional().describe("Its name, issue prefix or id. Needed only if there are several."),
});

export const channelSchema = z.object({
  id: z.string(),
  name: z.string(),
  private: z.boolean(),
  shared: z.boolean(),
});

export const signalRequestSchema = forCompany.extend({
  channel: z.string().describe("A name or an id, from list_channels."),
  threadTs: z
    .string()
    .regex(/^\d+\.\d+$/)
    .optional()
    .describe("A message's ts, to read its thread instead of the channel."),
  cursor: z.string().optional(),
  limit: z.int().min(1).max(200),
});

export const signalMessageSchema = z.object({
  ts: z.string(),
  author: z.string().describe("A pseudonym."),
  text: z.string(),
  replyCount: z.number(),
  reactions: z.array(z.object({ name: z.string(), count: z.number() })),
});

export const signalPageSchema = z.object({
  messages: z.array(signalMessageSchema),
  dropped: findingsSchema.shape.dropped,
  nextCursor: z.string().optional(),
});

export const shownProfileSchema = profileSchema.extend({
  version: z.int(),
  rules: z.array(z.object({ text: z.string(), role: roleSchema.optional() })),
});
