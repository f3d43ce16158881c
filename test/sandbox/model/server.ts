import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import type { Question, Refusal, Reply, Turn } from "./dialect.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";

/** `silence` holds the request open for good. A refusal resets in three hours unless it says when. */
export type Answer = Turn | { refusal: Refusal; resetsAt?: Date } | "silence";
export type Mind = (question: Question) => Answer;

export type FakeModel = {
  url: string;
  /** Decides the next answers. */
  mind: Mind;
  /** What the program has asked, without its asides. */
  questions: Question[];
  /** The model is also the program's proxy, which lets nothing through. These are the hosts that it asked for. */
  otherHosts: string[];
  stop(): Promise<void>;
};

const THREE_HOURS = 3 * 3_600_000;

/** Stands in for Anthropic, OpenAI and Google on loopback, for one agent. */
export async function startModel(mind: Mind): Promise<FakeModel> {
  const server = createServer(async (request, response) => {
    const { host, hostname, pathname } = new URL(request.url ?? "", model.url);
    if (hostname !== "127.0.0.1") model.otherHosts.push(host);
    const dialect = [anthropic, openai, google].find(({ route }) => route.test(pathname));
    const body = await json(request).catch(() => undefined);
    if (!dialect || !body || hostname !== "127.0.0.1") return send(response, { status: 404, body: {} });

    const question = dialect.read(body);
    if (question.kind === "aside") return send(response, dialect.speak({ words: "A task" }, body));
    model.questions.push(question);
    const answer = model.mind(question);
    if (answer === "silence") return;
    if ("words" in answer) return send(response, dialect.speak(answer, body));
    send(
      response,
      dialect.refuse(answer.refusal, answer.resetsAt ?? new Date(Date.now() + THREE_HOURS), body),
    );
  });
  server.on("connect", ({ url = "" }, socket) => {
    model.otherHosts.push(url);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const model: FakeModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    mind,
    questions: [],
    otherHosts: [],
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  return model;
}

function send(response: ServerResponse, reply: Reply): void {
  if ("events" in reply) {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply.events)
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  } else {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.write(JSON.stringify(reply.body));
  }
  response.end();
}
