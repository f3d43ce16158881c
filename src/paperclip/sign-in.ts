import { z } from "zod";
import type { Paperclip } from "./client.ts";

const challengeSchema = z.object({
  id: z.string(),
  token: z.string(),
  /** Works once the challenge is approved, for 30 days. */
  boardApiToken: z.string(),
  approvalPath: z.string().startsWith("/"),
});

export type Challenge = z.output<typeof challengeSchema>;

/** Asks for a key, which a signed-in person grants in the browser. */
export function createChallenge(paperclip: Paperclip): Promise<Challenge> {
  const body = { command: "kiki init", clientName: "Kiki" };
  return paperclip.send("POST", "/cli-auth/challenges", body, challengeSchema);
}

const statusSchema = z.object({ status: z.enum(["pending", "approved", "cancelled", "expired"]) });

export async function challengeStatus(
  paperclip: Paperclip,
  { id, token }: Challenge,
): Promise<z.output<typeof statusSchema>["status"]> {
  return (await paperclip.get(`/cli-auth/challenges/${id}`, statusSchema, { token })).status;
}
