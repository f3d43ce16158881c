import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, it, vi } from "vitest";
import { type FaultProxy, startProxy } from "./proxy.ts";

let received: string[];
let proxy: FaultProxy;

const target = createServer(async (request, response) => {
  received.push(`${request.url} ${await text(request)}`);
  response.end("saved");
});
await once(target.listen(0, "127.0.0.1"), "listening");
const targetUrl = `http://127.0.0.1:${(target.address() as AddressInfo).port}/api/`;
afterAll(() => void target.close());

beforeEach(async () => {
  received = [];
  proxy = await startProxy(targetUrl);
  return proxy.down;
});

const post = (path: string, body = "é") => fetch(proxy.url + path, { method: "POST", body });

it("forwards a request, and logs its bytes", async () => {
  expect(await (await post("issues?a=1")).text()).toBe("saved");
  expect(received).toEqual(["/api/issues?a=1 é"]);
  expect(proxy.requests).toMatchObject([{ status: 200, forwarded: true, requestBytes: 2, responseBytes: 5 }]);
});

it("answers in the server's place only where, and as often as, a rule says", async () => {
  proxy.rule({ method: "GET", fault: { status: 500 } });
  const rule = proxy.rule({ path: /issues$/, body: "todo", times: 1, fault: { status: 429, retryAfter: 3 } });
  await post("agents", "todo");
  await post("issues", "done");
  expect((await post("issues", "todo")).headers.get("retry-after")).toBe("3");
  await post("issues", "todo");
  expect(proxy.requests.map(({ status }) => status)).toEqual([200, 200, 429, 200]);
  expect(received).toHaveLength(3);
  expect(rule.hits).toBe(1);
});

it.each([
  ["reset", 0],
  ["lose-reply", 1],
] as const)("fails the call on %s, after %i writes", async (fault, writes) => {
  const rule = proxy.rule({ fault });
  await expect(post("issues")).rejects.toThrow();
  expect(received).toHaveLength(writes);
  rule.remove();
  expect((await post("issues")).ok).toBe(true);
});

it("hangs until it goes down, then refuses connections until it is up", async () => {
  proxy.rule({ path: "slow", fault: "hang" });
  const hanging = post("slow").catch(() => "cut");
  await vi.waitUntil(() => proxy.requests.length > 0, { timeout: 30_000 });
  await post("fast");
  expect(await Promise.race([hanging, "waiting"])).toBe("waiting");
  await proxy.down();
  expect(await hanging).toBe("cut");
  await expect(post("fast")).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } });
  await proxy.up();
  expect((await post("fast")).ok).toBe(true);
});

it("lets a callback win a race with the request", async () => {
  proxy.rule({ before: () => fetch(`${targetUrl}rival`) });
  await post("issues");
  expect(received).toEqual(["/api/rival ", "/api/issues é"]);
});

it("fails on stopping if a callback threw", async () => {
  proxy.rule({ before: () => Promise.reject(new Error("not staged")) });
  await post("issues");
  await expect(proxy.stop()).rejects.toMatchObject({ errors: [{ message: "not staged" }] });
});
