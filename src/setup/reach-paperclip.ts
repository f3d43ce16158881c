import { variableError } from "../config/environment.ts";
import type { Paperclip } from "../paperclip/client.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { readServerInfo, type ServerInfo } from "../paperclip/keys.ts";

/** For commands that a person is waiting on: a failure is about the address. */
export async function reachPaperclip(paperclip: Paperclip): Promise<ServerInfo> {
  try {
    return await readServerInfo(paperclip);
  } catch (error) {
    if (!(error instanceof PaperclipError)) throw error;
    throw variableError(
      "PAPERCLIP_URL",
      `no Paperclip answers at ${paperclip.url} (${error.status ?? error.reason}). Start it, or give the address at which you open it, with no path.`,
    );
  }
}

/** Whether an address means the machine on which it is opened. */
export function isLoopback(url: string): boolean {
  return /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|host\.docker\.internal)$/.test(
    new URL(url).hostname,
  );
}
