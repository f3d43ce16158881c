export type ProxiedRequest = {
  method: string;
  /** With its query string. */
  path: string;
  body: string;
  at: Date;
  requestBytes: number;
  /** Bytes of the body that the client was sent, compressed if the server compressed them. */
  responseBytes: number;
  /** What the client was answered; unset while it has had no answer. */
  status?: number;
  /** Whether the server behind the proxy has answered it, so that a write took effect. */
  forwarded: boolean;
  fault?: Fault;
};

export type Fault =
  /** Answers in the server's place. With `afterWrite`, the server gets the request all the same. */
  | { status: number; retryAfter?: number; body?: unknown; afterWrite?: boolean }
  /** Never answers, and never forwards. */
  | "hang"
  /** Drops the connection without forwarding. */
  | "reset"
  /** Forwards, waits for the server's answer, then drops the connection. */
  | "lose-reply";

export type Treatment = {
  /** Awaited before the request is forwarded or faulted, to stage a race or a delay. */
  before?: (request: ProxiedRequest) => unknown;
  /** Awaited once the server has answered, before the client hears of it. */
  after?: (request: ProxiedRequest) => unknown;
  fault?: Fault;
};

export type Rule = Treatment & {
  method?: string;
  /** A string matches any part of the path and query. */
  path?: string | RegExp;
  body?: string | RegExp;
  /** How many requests the rule applies to. Default: all, until it is removed. */
  times?: number;
};

export type ActiveRule = { hits: number; remove(): void };

/** Finds the rule that decides a request, and counts the hit. */
export function takeRule(rules: Map<Rule, ActiveRule>, request: ProxiedRequest): Rule | undefined {
  for (const [rule, active] of rules) {
    if (rule.method && rule.method !== request.method) continue;
    if (!matches(rule.path, request.path) || !matches(rule.body, request.body)) continue;
    if (active.hits >= (rule.times ?? Infinity)) continue;
    active.hits += 1;
    return rule;
  }
  return undefined;
}

function matches(pattern: string | RegExp | undefined, text: string): boolean {
  return typeof pattern === "string" ? text.includes(pattern) : !pattern || text.search(pattern) >= 0;
}
