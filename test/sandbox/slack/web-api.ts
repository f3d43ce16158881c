import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Backend } from "./backend.ts";
import { answer, type Call } from "./call-log.ts";
import { app, otherApp } from "./installation.ts";
import { echo } from "./message-events.ts";
import { methods } from "./methods/index.ts";
import { type Args, argsOf } from "./methods/method.ts";
import { refuse } from "./refusal.ts";

interface Reply {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

const serverError: Reply = { status: 500, body: { ok: false, error: "internal_error" } };

function rateLimited(seconds: number): Reply {
  return {
    status: 429,
    body: { ok: false, error: "ratelimited" },
    headers: { "retry-after": String(seconds) },
  };
}

function appOf(token: string | undefined): { id: string } | undefined {
  return [app, otherApp].find(({ appToken }) => appToken === token);
}

function authorise(method: string, token: string | undefined): void {
  if (!token) refuse("not_authed");
  if (token !== app.botToken && !appOf(token)) refuse("invalid_auth");
  const fits = method === "apps.connections.open" ? appOf(token) : token === app.botToken;
  if (!fits && method !== "auth.test") refuse("not_allowed_token_type");
}

function callMethod(slack: Backend, call: Call, token: string | undefined): Reply {
  const method = methods.get(call.method);
  const wait = method ? slack.rateLimits.retryAfter(call.method, call.args, method.perMinute) : 0;
  if (wait > 0) {
    call.error = "ratelimited";
    return rateLimited(wait);
  }
  const body = answer(call, () => {
    if (!method) refuse("unknown_method");
    authorise(call.method, token);
    const owner = appOf(token);
    if (owner && call.method === "auth.test") return { app_name: "Kiki", app_id: owner.id };
    if (method.scope) slack.workspace.requireScope(method.scope);
    const result = method.run(call.args, slack);
    echo(slack, call.method, result);
    return result;
  });
  const scopes = token === app.botToken ? [...slack.workspace.scopes].join(",") : "connections:write";
  return { status: 200, body, headers: { "x-oauth-scopes": scopes } };
}

function callResponseUrl(slack: Backend, call: Call, id: string): Reply {
  const body = answer(call, () => void slack.responseUrls.use(id, call.args));
  return { status: body.ok ? 200 : body.error?.endsWith("_url") ? 404 : 400, body };
}

async function readArgs(request: IncomingMessage, url: URL): Promise<Args> {
  const body = await text(request);
  const isJson = request.headers["content-type"]?.includes("json");
  const fields = isJson ? argsOf(JSON.parse(body || "{}")) : Object.fromEntries(new URLSearchParams(body));
  return { ...Object.fromEntries(url.searchParams), ...fields };
}

/** Serves `/api/METHOD` and `/respond/ID`, with whatever fault is due, and files. */
export async function serve(
  slack: Backend,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const url = new URL(request.url ?? "/", "http://localhost");
  const [, area, name = ""] = url.pathname.split("/");
  if (area === "files-pri") return slack.files.serve(name, request, response);
  if (area === "upload") return slack.files.receive(name, request, response);
  if (area !== "api" && area !== "respond") return void response.writeHead(404).end();
  const { token: formToken, ...args } = await readArgs(request, url);
  const token = request.headers.authorization?.replace(/^Bearer /, "") ?? formToken;
  const method = area === "api" ? name : "response_url";
  const fault = slack.faults.take(method, args);
  const call: Call = { method, args, at: Date.now(), faulted: fault !== undefined };
  slack.calls.push(call);

  const perform = (): Reply =>
    area === "api" ? callMethod(slack, call, token) : callResponseUrl(slack, call, name);
  const send = ({ status, body, headers }: Reply): void => {
    response
      .writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers })
      .end(JSON.stringify(body));
  };
  if (!fault) return send(perform());
  const { kind } = fault;
  if (kind === "lost-reply" || kind === "500-after-write") perform();
  if (kind === "lost-reply" || kind === "reset") response.destroy();
  else if (kind === "500" || kind === "500-after-write") send(serverError);
  else if (kind === "429") send(rateLimited(fault.retryAfter));
  else if (kind !== "hang") send({ status: 200, body: { ok: false, error: kind.error } });
}
