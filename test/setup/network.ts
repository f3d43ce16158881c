import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { makeCertificate } from "../sandbox/certificates.ts";

async function listen(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket)).listen(0, "127.0.0.1");
  await once(server, "listening");
  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  return { port: (server.address() as AddressInfo).port, stop };
}

/** A forward proxy that reaches only the given names, each of which stands for a server on loopback. */
export async function startTunnel(ports: Record<string, number | string>) {
  const tunnels: { to: string; login?: string; sent: string }[] = [];
  const server = createServer().on("connect", ({ url: to = "", headers }, client: Socket) => {
    const tunnel = { to, login: headers["proxy-authorization"], sent: "" };
    tunnels.push(tunnel);
    client.on("error", () => {});
    if (!ports[to]) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const target = connect(Number(ports[to]), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client
        .on("data", (bytes) => (tunnel.sent += bytes))
        .pipe(target)
        .pipe(client);
    });
    target.on("error", () => client.destroy());
    client.on("close", () => target.destroy());
  });
  const { port, stop } = await listen(server);
  return { host: `127.0.0.1:${port}`, tunnels, stop };
}

/** Serves a Paperclip as https://gate.test/agents, to those who have its token. It repeats a wrong one. */
export async function startGate(paperclipUrl: string) {
  const ca = makeCertificate("Our CA");
  const { cert, key } = makeCertificate("gate", ca, "DNS:gate.test");
  const gate = { url: "https://gate.test/agents", token: "open-sesame-1234", caFile: ca.cert };
  const server = createTlsServer(
    { cert: readFileSync(cert), key: readFileSync(key) },
    (incoming, response) => {
      const { host: _, "x-gate-token": token, ...headers } = incoming.headers;
      const path = incoming.url?.match(/^\/agents(\/.*)/)?.[1];
      if (!token) return void response.writeHead(401).end("Who are you?");
      if (token !== gate.token)
        return void response.writeHead(503).end(JSON.stringify({ error: `${token} is unknown` }));
      if (!path) return void response.writeHead(404).end();
      const outgoing = request(
        paperclipUrl + path,
        { method: incoming.method, headers, agent: false },
        (reply) => reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
      );
      incoming.pipe(outgoing.on("error", () => response.destroy()));
    },
  );
  return Object.assign(gate, await listen(server));
}
