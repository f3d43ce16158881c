import { type Outcome, ServiceError } from "../base/errors.ts";

export class PaperclipError extends ServiceError {
  override name = "PaperclipError";

  constructor(
    request: string,
    /** Paperclip's own words, or what went wrong on the way. Outside text. */
    readonly reason: string,
    outcome: Outcome,
    /** Absent when no answer came from Paperclip. */
    readonly status?: number,
    /** The reply's `details.code`, such as `interaction_already_resolved`. */
    readonly code?: string,
  ) {
    super(`Paperclip's ${request} failed: ${status ? `${status} ` : ""}${reason}`, outcome);
  }
}

/** A refusal that Paperclip does not stand behind, such as a proxy's. It has no `status`, as in an outage. */
export class NotFromPaperclip extends PaperclipError {
  constructor(
    request: string,
    readonly answered: number,
  ) {
    const reason = `a ${answered} that Paperclip did not confirm, as from a proxy in front of it`;
    super(request, reason, answered === 401 ? "not_sent" : "unknown");
  }
}

/** In private mode Paperclip answers only to the names that it was given. It has no `status`: the key is not at fault. */
export class HostNotAllowed extends PaperclipError {
  constructor(request: string, url: string) {
    const { hostname } = new URL(url);
    super(
      request,
      `Paperclip refuses to be called "${hostname}". Add ${hostname} to PAPERCLIP_ALLOWED_HOSTNAMES in Paperclip's own environment, and restart Paperclip.`,
      "not_sent",
    );
  }
}

export function outcomeOfStatus(status: number): Outcome {
  // A refused key says nothing about the request, which will work once the key is replaced.
  if (status === 401 || status === 408 || status === 429) return "not_sent";
  return status < 500 ? "refused" : "unknown";
}

export function hasStatus(error: unknown, ...statuses: number[]): error is PaperclipError {
  return error instanceof PaperclipError && error.status !== undefined && statuses.includes(error.status);
}

/** For what may not exist, and for routes that some releases lack. The client has confirmed each 404. */
export async function unlessMissing<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** For what a message can do without, and say so. */
export async function unlessUnavailable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof PaperclipError) return undefined;
    throw error;
  }
}
