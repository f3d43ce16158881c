import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { hasStatus, unlessMissing } from "./error.ts";
import { instant, orNull } from "./fields.ts";

const infoSchema = z.object({
  /** Shown only to someone whom Paperclip lets in. */
  version: z.string().optional(),
  deploymentMode: z.string(),
});

export type ServerInfo = z.output<typeof infoSchema>;

export function readServerInfo(paperclip: Paperclip): Promise<ServerInfo> {
  return paperclip.get("/health", infoSchema);
}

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

const accessSchema = z.object({
  user: orNull(z.object({ name: orNull(z.string()) })),
  isInstanceAdmin: z.boolean(),
  companyIds: z.array(z.string()),
  /** Older releases have no roles. */
  memberships: orNull(z.array(z.object({ companyId: z.string(), membershipRole: orNull(z.string()) }))),
  source: z.string(),
  keyId: orNull(z.string()),
});

/** Whom Paperclip takes Kiki for. */
export type KeyAccess = z.output<typeof accessSchema>;

/** Undefined if Paperclip refuses the key, or wants one and got none. */
export async function readAccess(paperclip: Paperclip): Promise<KeyAccess | undefined> {
  try {
    return await paperclip.get("/cli-auth/me", accessSchema);
  } catch (error) {
    if (hasStatus(error, 401)) return undefined;
    throw error;
  }
}

/** `limited` is an operator, who cannot write agents' instructions, or a viewer, who can write nothing. */
export function rightsIn(access: KeyAccess, companyId: string): "full" | "limited" | "none" {
  if (access.source === "local_implicit") return "full";
  if (!access.companyIds.includes(companyId)) return "none";
  if (access.isInstanceAdmin || !access.memberships) return "full";
  const role = access.memberships.find((membership) => membership.companyId === companyId)?.membershipRole;
  return role === "owner" || role === "admin" ? "full" : "limited";
}

const keysSchema = z.array(z.object({ id: z.string(), expiresAt: orNull(instant) }));

/** Older releases do not say, and their keys last 30 days. */
export async function keyExpiry(
  paperclip: Paperclip,
  { keyId }: KeyAccess,
): Promise<Date | "never" | "unknown"> {
  if (!keyId) return "never";
  const keys = await unlessMissing(paperclip.get("/board-api-keys", keysSchema));
  const key = keys?.find(({ id }) => id === keyId);
  return key ? (key.expiresAt ?? "never") : "unknown";
}

/** A new key of the same person. */
export async function createLastingKey(paperclip: Paperclip): Promise<string> {
  const body = { name: "Kiki", expiresAt: null };
  return (await paperclip.send("POST", "/board-api-keys", body, z.object({ token: z.string() }))).token;
}

export async function revokeOwnKey(paperclip: Paperclip): Promise<void> {
  await paperclip.send("POST", "/cli-auth/revoke-current", {}, z.unknown());
}
