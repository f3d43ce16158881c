import { z } from "zod";
import type { Paperclip } from "./client.ts";

const infoSchema = z.object({
  /** Shown only to someone whom Paperclip lets in. */
  version: z.string().optional(),
  deploymentMode: z.string(),
});

export type ServerInfo = z.output<typeof infoSchema>;

export function readServerInfo(paperclip: Paperclip): Promise<ServerInfo> {
  return paperclip.get("/health", infoSchema);
}
