import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { errorText, outcomeOfNetworkError } from "../base/errors.ts";
import { withDeadline } from "../base/event-loop.ts";
import type { Log } from "../base/log.ts";
import { oneLine } from "../base/text.ts";
import { SECOND } from "../base/time.ts";
import { outcomeOfStatus, PaperclipError } from "./error.ts";

export interface PaperclipOptions {
  url: string;
  /** Where links point. Default: `url`. */
  publicUrl?: string;
  apiKey?: string;
  log: Log;
  timeout?: number;
}

type Query = Record<string, string | number | boolean | undefined>;
export type WriteMethod = "POST" | "PUT" | "PATCH" | "DELETE";

interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

export const PAPERCLIP_TIMEOUT = 15 * SECOND;
const READ_TRIES = 3;
const LONGEST_RETRY_AFTER = 5;
const errorBody = z.object({ error: z.string() });

/** Paperclip's HTTP API. It throws only `PaperclipError`, and never repeats a write. Paths are under /api. */
export class Paperclip {
  readonly url: string;
  readonly publicUrl: string;
  readonly log: Log;
  private readonly tagged = new Map<string, { etag: string; value: unknown }>();

  constructor(private readonly options: PaperclipOptions) {
    this.url = options.url;
    this.publicUrl = options.publicUrl ?? options.url;
    this.log = options.log;
  }

  async get<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<T> {
    const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(pairs.map(([key, value]): [string, string] => [key, String(value)]));
    return parse(`GET ${path}`, await this.read(pairs.length > 0 ? `${path}?${search}` : path), schema);
  }

  /** For lists that are polled and seldom change: an unchanged one is not sent again. One schema per path. */
  async getCached<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const known = this.tagged.get(path);
    // Unless told otherwise, fetch adds `no-cache` to a conditional request, which the server obeys.
    const answer = await this.read(
      path,
      known && { "if-none-match": known.etag, "cache-control": "max-age=0" },
    );
    if (known && answer.status === 304) return known.value as T;
    const value = parse(`GET ${path}`, answer, schema);
    const etag = answer.headers.get("etag");
    if (etag) this.tagged.set(path, { etag, value });
    return value;
  }

  async send<T>(method: WriteMethod, path: string, body: unknown, schema: z.ZodType<T>): Promise<T> {
    const answer = await this.request(
      method,
      path,
      { "content-type": "application/json" },
      JSON.stringify(body),
    );
    return parse(`${method} ${path}`, answer, schema);
  }

  private async read(path: string, headers: Record<string, string> = {}): Promise<Answer> {
    for (let attempt = 1; ; attempt++) {
      const answer = await this.request("GET", path, headers);
      const wait = Number(answer.headers.get("retry-after")) || 0.25 * attempt;
      if (answer.status !== 429 || attempt === READ_TRIES || wait > LONGEST_RETRY_AFTER) return answer;
      await sleep(wait * SECOND);
    }
  }

  private async request(
    method: string,
    path: string,
    headers: Record<string, string>,
    body?: string,
  ): Promise<Answer> {
    const { apiKey, timeout = PAPERCLIP_TIMEOUT } = this.options;
    try {
      const response = await fetch(`${this.url}/api${path}`, {
        method,
        headers: {
          accept: "application/json",
          ...(apiKey && { authorization: `Bearer ${apiKey}` }),
          ...headers,
        },
        body,
        redirect: "manual",
        signal: AbortSignal.timeout(timeout),
      });
      const text = await withDeadline(response.text(), timeout);
      return { status: response.status, headers: response.headers, text };
    } catch (error) {
      throw new PaperclipError(
        `${method} ${path.split("?")[0]}`,
        errorText(error),
        outcomeOfNetworkError(error),
      );
    }
  }
}

function parse<T>(request: string, { status, text }: Answer, schema: z.ZodType<T>): T {
  const body = readJson(text);
  if (status >= 300) {
    const reason = errorBody.safeParse(body).data?.error ?? "no reason given";
    throw new PaperclipError(request, oneLine(reason, 500), outcomeOfStatus(status), status);
  }
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  throw new PaperclipError(
    request,
    `unexpected reply: ${oneLine(z.prettifyError(result.error), 300)}`,
    "unknown",
    status,
  );
}

function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
