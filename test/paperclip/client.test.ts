import nock from "nock";
import { afterEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { createLog } from "../../src/base/log.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { asLiteral } from "../../src/paperclip/comments.ts";
import { walkIssues } from "../../src/paperclip/issue-lists.ts";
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
    [404, "refused"],
    [302, "refused"],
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

describe("walking issues", () => {
  const full = Array.from({ length: 1000 }, (_, index) => ({ id: `a${index}`, title: "" }));
  const page = (afterId: string | undefined, rows: unknown[]) =>
    server()
      .get("/api/companies/c/issues")
      .query((query) => query.afterId === afterId)
      .reply(200, rows);
  async function walk() {
    const ids: string[] = [];
    for await (const rows of walkIssues(client(), "c", {}, row)) ids.push(...rows.map(({ id }) => id));
    return ids;
  }

  it("reads every page, and leaves out only a row that it cannot read", async () => {
    page(undefined, full);
    page("a999", [
      { id: "b1", title: 7 },
      { id: "b2", title: "" },
    ]);
    expect(await walk()).toEqual([...full.map(({ id }) => id), "b2"]);
  });

  it("ends on a release that ignores paging", async () => {
    page(undefined, full);
    page("a999", full);
    expect(await walk()).toHaveLength(1000);
  });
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
