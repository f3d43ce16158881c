import { once } from "node:events";
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";

import { buffer } from "node:stream/consumers";
import { freePort } from "./paperclip/free-port.ts";
import {
  type ActiveRule,
  type Fault,
  type ProxiedRequest,
  type Rule,
  type Treatment,
  takeRule,
} from "./proxy-rules.ts";

export type FaultProxy = {
  /** The target's URL, path included, with the proxy's address in place of the target's. */
  url: string;
  requests: ProxiedRequest[];
  /** The oldest rule that matches a request decides. */
  rule(rule: Rule): ActiveRule;
  clearRules(): void;
  /** Cuts open connections and refuses new ones until `up()`. */
  down(): Promise<void>;
  up(): Promise<void>;
  /** Rejects if a callback threw, so that a race which was never staged cannot pass. */
  stop(): Promise<void>;
};

/** `treat` decides the requests that no rule matches. */
export async function startProxy(
  targetUrl: string,
  treat?: (request: ProxiedRequest) => Treatment | undefined,
): Promise<FaultProxy> {
  const target = new URL(targetUrl);
  const rules = new Map<Rule, ActiveRule>();
  const requests: ProxiedRequest[] = [];
  const callbackErrors: unknown[] = [];

  async function callBack(callback: Treatment["before"], request: ProxiedRequest): Promise<void> {
    try {
      await callback?.(request);
    } catch (error) {
      callbackErrors.push(error);
    }
  }

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const request: ProxiedRequest = {
      method: incoming.method ?? "GET",
      path: incoming.url ?? "/",
      body: body.toString(),
      at: new Date(),
      requestBytes: body.length,
      responseBytes: 0,
      forwarded: false,
    };
    requests.push(request);
    const rule = takeRule(rules, request) ?? treat?.(request);
    const fault = rule?.fault;
    request.fault = fault;
    await callBack(rule?.before, request);
    if (fault === "hang") return;
    if (fault === "reset") return void incoming.socket.resetAndDestroy();
    if (typeof fault === "object" && fault.afterWrite) await forward(target, incoming, body);
    const reply = typeof fault === "object" ? faultReply(fault) : await forward(target, incoming, body);
    request.forwarded = typeof fault !== "object" || fault.afterWrite === true;
    await callBack(rule?.after, request);
    if (fault === "lose-reply") return void incoming.socket.resetAndDestroy();
    request.status = reply.status;
    request.responseBytes = reply.body.length;
    // Without keep-alive, a client meets `down()` as a refusal rather than as a reset of a pooled socket.
    response.writeHead(reply.status, { ...reply.headers, connection: "close" }).end(reply.body);
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch(() => response.destroy());
  });
  const port = await freePort();

  async function up(): Promise<void> {
    if (!server.listening) await once(server.listen(port, "127.0.0.1"), "listening");
  }

  async function down(): Promise<void> {
    if (!server.listening) return;
    server.close();
    server.closeAllConnections();
    await once(server, "close");
  }

  await up();
  return {
    url: targetUrl.replace(target.host, `127.0.0.1:${port}`),
    requests,
    rule(rule) {
      const own = { ...rule };
      const active = { hits: 0, remove: () => void rules.delete(own) };
      rules.set(own, active);
      return active;
    },
    clearRules: () => rules.clear(),
    down,
    up,
    async stop() {
      await down();
      if (callbackErrors.length > 0)
        throw new AggregateError(callbackErrors, "A proxy rule's callback threw");
    },
  };
}

type Reply = { status: number; headers: IncomingMessage["headers"]; body: Buffer };

function faultReply({ status, retryAfter, body }: Extract<Fault, object>): Reply {
  return {
    status,
    headers: {
      "content-type": "application/json",
      ...(retryAfter !== undefined && { "retry-after": String(retryAfter) }),
    },
    body: Buffer.from(JSON.stringify(body ?? { error: "Injected fault" })),
  };
}

async function forward(target: URL, incoming: IncomingMessage, body: Buffer): Promise<Reply> {
  const outgoing = httpRequest(target, {
    method: incoming.method,
    path: incoming.url,
    headers: { ...incoming.headers, host: target.host },
    agent: false,
  }).end(body);
  const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
  return { status: reply.statusCode ?? 502, headers: reply.headers, body: await buffer(reply) };
}
