import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { hasStatus, unlessMissing } from "./error.ts";

/** Where an agent's entry file is: the only one of its bundle that reaches the prompt. */
export interface InstructionsPlace {
  agentId: string;
  entryFile: string;
  /** On Paperclip's host. */
  path: string;
  /** A file of the team's own, such as one in a repository, rather than one that Paperclip keeps. */
  isExternal: boolean;
}

const bundleSchema = z.object({
  mode: z.string().nullable(),
  rootPath: z.string().nullable(),
  managedRootPath: z.string(),
  entryFile: z.string(),
  resolvedEntryPath: z.string().nullable(),
  warnings: z.array(z.string()),
});
const fileSchema = z.object({ content: z.string() });
const adaptersSchema = z.array(
  z.object({
    type: z.string(),
    capabilities: z.object({ supportsInstructionsBundle: z.boolean() }).optional(),
  }),
);

function bundlePath(agentId: string): string {
  return `/agents/${encodeURIComponent(agentId)}/instructions-bundle`;
}

/** Undefined if the agent has no entry file. */
export async function locateInstructions(
  paperclip: Paperclip,
  agentId: string,
): Promise<InstructionsPlace | undefined> {
  const bundle = await paperclip.get(bundlePath(agentId), bundleSchema);
  // When the entry file is gone, Paperclip names any other file instead, and a write would make that final.
  const isStandIn = bundle.warnings.some((warning) => /previous entry .* was missing/.test(warning));
  if (!bundle.resolvedEntryPath || isStandIn) return undefined;
  const isExternal = bundle.mode !== "managed" || bundle.rootPath !== bundle.managedRootPath;
  return { agentId, entryFile: bundle.entryFile, path: bundle.resolvedEntryPath, isExternal };
}

/** Paperclip shows an external bundle to an instance admin only, so this refusal tells that it is one. */
export function isRefusalOfExternal(error: unknown): boolean {
  return hasStatus(error, 403) && /instance admin/i.test(error.reason);
}

/** Undefined if the file is not there. */
export async function readInstructions(
  paperclip: Paperclip,
  { agentId, entryFile }: InstructionsPlace,
): Promise<string | undefined> {
  return (await unlessMissing(paperclip.get(`${bundlePath(agentId)}/file`, fileSchema, { path: entryFile })))
    ?.content;
}

/**
 * Paperclip has no compare-and-swap, so this reads once more right before it writes.
 * Returns whether Paperclip then showed `next` in the file.
 */
export async function replaceInstructions(
  paperclip: Paperclip,
  place: InstructionsPlace,
  { known, next }: { known: string; next: string },
): Promise<boolean> {
  if ((await readInstructions(paperclip, place)) !== known) return false;
  const body = { path: place.entryFile, content: next };
  return (
    (await paperclip.send("PUT", `${bundlePath(place.agentId)}/file`, body, fileSchema)).content === next
  );
}

/** The others accept a write too, and never read it. */
export async function adapterReadsInstructions(paperclip: Paperclip, adapterType: string): Promise<boolean> {
  const adapters = (await unlessMissing(paperclip.getCached("/adapters", adaptersSchema))) ?? [];
  const stated = adapters.find(({ type }) => type === adapterType)?.capabilities?.supportsInstructionsBundle;
  // Older releases do not say.
  return stated ?? !/^(?:process|http)$|_gateway$/.test(adapterType);
}
