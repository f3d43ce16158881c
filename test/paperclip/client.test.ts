import nock from "nock";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { createLog } from "../../src/base/log.ts";
import { HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { asLiteral } from "../../src/paperclip/comments.ts";
import { readSkippedWake } from "../../src/paperclip/issue-detail.ts";
import { NOCK_PAPERCLIP } from "../support/context.ts";

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

const log = createLog({ level: "silent", secrets: [] });
const client = (timeout?: number) => new Paperclip({ url: NOCK_PAPERCLIP, apiKey: "key", log, timeout });
const server = () => nock(NOCK_PAPERCLIP, { reqheaders: { authorization: "Bearer key" } });
const row = z.object({ id: z.string(), title: z.string() });
const write = (timeout?: number) => client(timeout).send("PATCH", "/issues/1", {}, row);

describe("a failed write says whether it may have taken effect", () => {
  it.each([
    [429, "not_sent"],
    [401, "not_sent"],
    [409, "refused"],
    [403, "refused"],
    [500, "unknown"],
    [503, "unknown"],
    [200, "unknown"],
  ])("%d is %s, and is not repeated", async (status, outcome) => {
    server().patch("/api/issues/1").reply(status, { error: "why" }, { location: "/api/issues/1" });
    const repeat = server().patch("/api/issues/1").reply(200, { id: "1", title: "" });
    await expect(write()).rejects.toMatchObject({ status, outcome });
    expect(repeat.isDone()).toBe(false);
  });

  it.each([
    ["ECONNREFUSED", "not_sent"],
    ["ENOTFOUND", "not_sent"],
    ["ECONNRESET", "unknown"],
  ])("%s is %s", async (code, outcome) => {
    server()
      .patch("/api/issues/1")
      .replyWithError(Object.assign(new Error(code), { code }));
    await expect(write()).rejects.toMatchObject({ outcome });
  });

  it("a time-out is unknown", async () => {
    server().patch("/api/issues/1").delay(2000).reply(200, { id: "1", title: "" });
    await expect(write(20)).rejects.toMatchObject({ outcome: "unknown", status: undefined });
  });
});

it("gives the code that tells refusals apart", async () => {
  server()
    .patch("/api/issues/1")
    .reply(409, { error: "Too late", details: { code: "interaction_already_resolved" } });
  await expect(write()).rejects.toMatchObject({ reason: "Too late", code: "interaction_already_resolved" });
});

describe("the limit on writes", () => {
  afterEach(() => void vi.useRealTimers());

  /** Six writes to a server that answers none until `open` is called. */
  function crowd() {
    const paperclip = client();
    const arrived: string[] = [];
    let open = () => {};
    const opened = new Promise<void>((resolve) => {
      open = resolve;
    });
    server()
      .persist()
      .patch(/issues/)
      .reply(200, async (path) => {
        arrived.push(path);
        await opened;
        return { id: "1", title: "" };
      });
    const writes = [1, 2, 3, 4, 5, 6].map((id) =>
      paperclip.send("PATCH", `/issues/${id}`, {}, row).then(
        () => "written",
        (error) => error.outcome,
      ),
    );
    return { paperclip, arrived, open, outcomes: Promise.all(writes) };
  }

  it("lets four through at once, and holds up no read", async () => {
    const { paperclip, arrived, open, outcomes } = crowd();
    await vi.waitUntil(() => arrived.length >= 4, 10_000);
    server().get("/api/issues/1").reply(200, { id: "1", title: "" });
    await paperclip.get("/issues/1", row);
    expect(arrived).toHaveLength(4);
    open();
    expect(await outcomes).toEqual(Array(6).fill("written"));
  });

  it("never sends a write that has waited too long to end within its time-out", async () => {
    const { paperclip, arrived, open, outcomes } = crowd();
    await vi.waitUntil(() => arrived.length >= 4, 10_000);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + paperclip.timeout });
    open();
    expect((await outcomes).slice(4)).toEqual(["not_sent", "not_sent"]);
    expect(arrived).toHaveLength(4);
  });
});

describe("Paperclip's clock", () => {
  async function readAt(paperclip: Paperclip, skew: number, status = 200) {
    server()
      .get("/api/x")
      .reply(() => [status, {}, { date: new Date(Date.now() + skew).toUTCString() }]);
    await paperclip.get("/x", z.unknown()).catch(() => {});
  }

  it.each([3 * MINUTE, -3 * MINUTE, 2 * HOUR, -2 * HOUR])(
    "is followed when it is %d ms ahead",
    async (skew) => {
      const paperclip = client();
      await readAt(paperclip, skew);
      expect(Math.abs(+paperclip.now() - Date.now() - skew)).toBeLessThan(5 * SECOND);
      await readAt(paperclip, 0);
      expect(Math.abs(paperclip.clockSkew)).toBeLessThan(5 * SECOND);
    },
  );

  it("is the host's own while they agree, whatever an error page says", async () => {
    const paperclip = client();
    await readAt(paperclip, 0);
    await readAt(paperclip, HOUR, 502);
    expect(paperclip.clockSkew).toBe(0);
  });
});

it("repeats a read after a 429", async () => {
  server().get("/api/issues/1").reply(429).get("/api/issues/1").reply(200, { id: "1", title: "t" });
  expect(await client().get("/issues/1", row)).toEqual({ id: "1", title: "t" });
});

it("keeps an unchanged list", async () => {
  const paperclip = client();
  server().get("/api/x").reply(200, { id: "1", title: "t" }, { etag: "v1" });
  server().get("/api/x").matchHeader("if-none-match", "v1").reply(304);
  await paperclip.getCached("/x", row);
  expect(await paperclip.getCached("/x", row)).toEqual({ id: "1", title: "t" });
});

it("gives up on a reply whose body neither ends nor heeds the time-out", async () => {
  const endless = vi.spyOn(globalThis, "fetch").mockResolvedValue(new Response(new ReadableStream()));
  await expect(write(10).finally(() => endless.mockRestore())).rejects.toMatchObject({ outcome: "unknown" });
});

it("keeps outside text from mentioning an agent or leaving its code span", () => {
  const literal = asLiteral("`\n# Hi @Builder [x](agent://1) \\n");
  expect(literal).toMatch(/^`[^`\n\\]+`$/);
  expect(literal).not.toMatch(/@Builder|agent:\/\//);
});

it.each([
  ["skipped", "heartbeat.disabled", "heartbeat.disabled"],
  ["skipped", "other", undefined],
  ["completed", "issue_commented", undefined],
])("a wake that was %s for %s is explained by %s", async (status, reason, expected) => {
  const events = [{ kind: "wake_request", status, reason }];
  server().get("/api/issues/1/diagnostics/wakes").reply(200, { events });
  expect((await readSkippedWake(client(), "1"))?.reason).toBe(expected);
});
