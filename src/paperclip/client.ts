import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { z } from "zod";
import { errorText, outcomeOfNetworkError } from "../base/errors.ts";
import { withDeadline } from "../base/event-loop.ts";
import { hideSecrets, type Log } from "../base/log.ts";
import { jsonIn } from "../base/text.ts";
import { type Clock, MINUTE, SECOND } from "../base/time.ts";
import { secretsInHeaders } from "../config/environment.ts";
import { type Answer, missingIn, parseAnswer, refusesHost } from "./answer.ts";
import { HostNotAllowed, NotFromPaperclip, PaperclipError } from "./error.ts";

export interface PaperclipOptions {
  url: string;
  /** Where links point. Default: `url`. */
  publicUrl?: string;
  apiKey?: string;
  /** For a gate in front of Paperclip, with their names in lower case. */
  headers?: Record<string, string>;
  log: Log;
  timeout?: number;
}

/** What Paperclip's answers have shown of it. No version number is asked. */
interface Traits {
  /** Routes and parameters. A route is still asked for, but its 404 needs no second look. */
  lacks: LRUCache<string, true>;
  /** Undefined until an issue has been read. */
  hasPrivateTasks?: boolean;
  /** By company: its open issues that are private, and its open projects when those were listed. */
  withheld: Map<string, { issueIds: Set<string>; projects: string }>;
}

type Query = Record<string, string | number | boolean | undefined>;
export type WriteMethod = "POST" | "PUT" | "PATCH" | "DELETE";

const PAPERCLIP_TIMEOUT = 15 * SECOND;
/** More than this at once use up Paperclip's database connections, and it locks up. */
export const WRITES_AT_ONCE = 4;
const READ_TRIES = 3;
const LONGEST_RETRY_AFTER = 5;
/** Counted as the length of the replies. What is kept of them is far smaller. */
const MOST_CACHED = 50_000_000;
const IDS_AND_QUERY = /[\da-f-]{36}|\?.*/g;

const companySchema = z.object({ id: z.string(), issuePrefix: z.string() });
const healthSchema = z.object({ deploymentMode: z.string() });

/**
 * Paperclip's HTTP API. It throws only `PaperclipError`, and never repeats a write. Paths are under /api.
 * All companies share one client, and so its limit on writes.
 *
 * An error with the status 404 is Paperclip's own word, confirmed, so what it names is not there. A proxy's
 * 404 is an outage, like a refused connection.
 */
export class Paperclip {
  readonly url: string;
  readonly publicUrl: string;
  readonly log: Log;
  /** The longest that a call takes, with a write's wait for its turn. */
  readonly timeout: number;
  /** How far Paperclip's clock is ahead of this host's, in milliseconds. It is 0 until a reply differs. */
  clockSkew = 0;
  /** Paperclip's time, by which all of its records are dated. */
  readonly now: Clock = () => new Date(Date.now() + this.clockSkew);
  private readonly writing = pLimit(WRITES_AT_ONCE);
  private readonly tagged = new LRUCache<string, { etag: string; value: unknown }>({
    max: 2000,
    maxSize: MOST_CACHED,
  });
  readonly traits: Traits = { lacks: new LRUCache({ max: 100, ttl: 10 * MINUTE }), withheld: new Map() };
  private readonly companyId?: string;

  constructor(private readonly options: PaperclipOptions) {
    this.url = options.url;
    this.publicUrl = options.publicUrl ?? options.url;
    this.log = options.log;
    this.timeout = options.timeout ?? PAPERCLIP_TIMEOUT;
  }

  /** The same client, for one company. To a key that has lost that company, all in it would seem deleted. */
  within(companyId: string): this {
    return Object.assign(Object.create(this), { companyId });
  }

  async get<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<T> {
    return parseAnswer(`GET ${path}`, await this.read(withQuery(path, query)), schema);
  }

  /**
   * For what is read again and again: an unchanged reply is not sent again. Callers share the value, so
   * none may change it. Use one schema for each path and set of parameter names.
   */
  async getCached<T>(path: string, schema: z.ZodType<T>, query: Query = {}): Promise<T> {
    // An ETag is a hash of the reply, so it holds whatever the parameters' values are.
    const key = [path, ...Object.keys(query)].join();
    const known = this.tagged.get(key);
    // Unless told otherwise, fetch adds `no-cache` to a conditional request, which the server obeys.
    const answer = await this.read(
      withQuery(path, query),
      known && { "if-none-match": known.etag, "cache-control": "max-age=0" },
    );
    if (known && answer.status === 304) return known.value as T;
    const value = parseAnswer(`GET ${path}`, answer, schema);
    const etag = answer.headers.get("etag");
    if (etag) this.tagged.set(key, { etag, value }, { size: answer.text.length + 1 });
    return value;
  }

  /** A file's bytes. */
  async download(path: string): Promise<Buffer> {
    const answer = await this.request("GET", path, { accept: "*/*" }, undefined, this.timeout, "latin1");
    if (answer.status !== 200) parseAnswer(`GET ${path}`, answer, z.never());
    return Buffer.from(answer.text, "latin1");
  }

  /** The wait for a turn counts towards the time-out, so no write lands later than its sender has saved. */
  async send<T>(method: WriteMethod, path: string, body: unknown, schema: z.ZodType<T>): Promise<T> {
    const askedAt = Date.now();
    const answer = await this.writing(() => {
      const left = this.timeout - Math.max(0, Date.now() - askedAt);
      // With less time than that, a write would likely be cut off and leave its outcome unknown.
      if (left < this.timeout / 2) {
        throw new PaperclipError(`${method} ${path}`, "it is still busy with earlier changes", "not_sent");
      }
      return body instanceof FormData
        ? this.request(method, path, {}, body, left)
        : this.request(method, path, { "content-type": "application/json" }, JSON.stringify(body), left);
    });
    if (missingIn(answer)) await this.confirmPresence(method, path);
    return parseAnswer(`${method} ${path}`, answer, schema);
  }

  /** A 404 counts once Paperclip has shown that it is there, and has then said the same again. */
  private async read(path: string, headers?: Record<string, string>): Promise<Answer> {
    const first = await this.readPatiently(path, headers);
    const missing = missingIn(first);
    const route = path.replace(IDS_AND_QUERY, "");
    if (!missing || (missing === "route" && this.traits.lacks.has(route))) return first;
    await this.confirmPresence("GET", path);
    const second = await this.readPatiently(path, headers);
    if (missingIn(second) === "route") this.traits.lacks.set(route, true);
    return second;
  }

  private async confirmPresence(method: string, path: string): Promise<void> {
    const company = this.companyId && `/companies/${this.companyId}`;
    const [witness, schema] =
      company && path !== company ? [company, companySchema] : ["/health", healthSchema];
    const { text } = await this.readPatiently(witness);
    if (!schema.safeParse(jsonIn(text)).success) {
      throw new NotFromPaperclip(`${method} ${path.split("?")[0]}`, 404);
    }
  }

  private async readPatiently(path: string, headers: Record<string, string> = {}): Promise<Answer> {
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
    body?: string | FormData,
    timeout = this.timeout,
    encoding: BufferEncoding = "utf8",
  ): Promise<Answer> {
    const { apiKey, headers: forGate } = this.options;
    const name = `${method} ${path.split("?")[0]}`;
    const sentAt = Date.now();
    let answer: Answer;
    try {
      const response = await fetch(`${this.url}/api${path}`, {
        method,
        headers: {
          ...forGate,
          accept: "application/json",
          ...(apiKey && { authorization: `Bearer ${apiKey}` }),
          ...headers,
        },
        body,
        redirect: "manual",
        signal: AbortSignal.timeout(timeout),
      });
      this.measureClock(response, sentAt);
      const text = Buffer.from(await withDeadline(response.arrayBuffer(), timeout)).toString(encoding);
      answer = { status: response.status, headers: response.headers, text };
    } catch (error) {
      throw new PaperclipError(name, errorText(error), outcomeOfNetworkError(error));
    }
    if (refusesHost(answer)) throw new HostNotAllowed(name, this.url);
    // A gate's refusal may repeat what it was sent, and refusals are quoted in Slack.
    return answer.status < 400
      ? answer
      : { ...answer, text: hideSecrets(answer.text, secretsInHeaders(forGate)) };
  }

  /** The Date header has whole seconds, so the skew is left alone while a reply fits it. All companies share it. */
  private readonly measureClock = ({ status, headers }: Response, sentAt: number): void => {
    const date = Date.parse(headers.get("date") ?? "");
    // An error page may be a proxy's, with a clock of its own.
    if (Number.isNaN(date) || status >= 400) return;
    const least = date - Date.now();
    const most = date + 2 * SECOND - sentAt;
    if (this.clockSkew < least || this.clockSkew > most) this.clockSkew = least + SECOND / 2;
  };
}

function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(pairs.map(([key, value]): [string, string] => [key, String(value)]));
  return pairs.length > 0 ? `${path}?${search}` : path;
}
