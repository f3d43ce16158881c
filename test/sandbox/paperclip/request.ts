import pRetry from "p-retry";

/** Paperclip's responses are untyped, and tests read whichever fields they judge by. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Json = any;

/** Calls a route under `/api`, and returns the parsed body. Anything but a 2xx throws a `RefusedError`. */
export type Request = <T = Json>(method: string, path: string, body?: unknown) => Promise<T>;

export class RefusedError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function requester(url: string, headers: Record<string, string> = {}): Request {
  return async (method, path, body) => {
    const response = await fetch(`${url}/api${path}`, {
      method,
      // On a loaded machine, a pooled socket can be reused just as the server closes it.
      headers: { "content-type": "application/json", connection: "close", ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok)
      throw new RefusedError(response.status, `${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  };
}

/** Paperclip can answer 500 to a pause or a cancel that meets the end of a run. Both are safe to repeat. */
export function insist<T>(call: () => Promise<T>): Promise<T> {
  return pRetry(call, {
    retries: 3,
    shouldRetry: ({ error }) => error instanceof RefusedError && error.status === 500,
  });
}

export function bearer(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}
