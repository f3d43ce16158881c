import type { TestProject } from "vitest/node";
import { type PaperclipAddress, startPaperclip } from "./paperclip/server.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** The Paperclip that all end-to-end files share. Each makes a company of its own in it. */
    paperclip: PaperclipAddress;
  }
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const { SANDBOX_PAPERCLIP_URL, SANDBOX_PAPERCLIP_DATABASE_URL } = process.env;
  if (SANDBOX_PAPERCLIP_URL) {
    project.provide("paperclip", { url: SANDBOX_PAPERCLIP_URL, databaseUrl: SANDBOX_PAPERCLIP_DATABASE_URL });
    return undefined;
  }
  const { url, databaseUrl, workDir, stop } = await startPaperclip();
  project.provide("paperclip", { url, databaseUrl, workDir });
  return stop;
}
