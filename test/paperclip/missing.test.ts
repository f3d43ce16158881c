import nock from "nock";
import { afterEach, describe, expect, it } from "vitest";
import { z } from "zod";
import { createLog } from "../../src/base/log.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { unlessMissing } from "../../src/paperclip/error.ts";

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

const url = "http://paperclip.test";
const client = () => new Paperclip({ url, log: createLog({ level: "silent", secrets: [] }) }).within("c");
const read = (paperclip = client()) => unlessMissing(paperclip.get("/issues/1", z.unknown()));
const write = () => client().send("PATCH", "/issues/1", {}, z.unknown());
const company = () => nock(url).get("/api/companies/c");
const issue = () => nock(url).get("/api/issues/1");
const THERE = { id: "c", issuePrefix: "ACM" };
const DELETED = { error: "Issue not found" };
const NO_ROUTE = { error: "API route not found" };
const OUTAGE = { outcome: "unknown", status: undefined };

describe("a proxy's answer is an outage, even while other paths get through", () => {
  it.each([
    [404, "404 page not found"],
    [404, "<html><h1>Issue not found</h1></html>"],
    [404, ""],
    [404, { message: "no Route matched with those values" }],
    [404, { error: "Not Found" }],
    [404, { error: "Route not found" }],
    [404, { error: "Cannot GET /api/issues/1" }],
    [302, ""],
    [400, "<html>Bad Request</html>"],
    [403, "<html>Forbidden</html>"],
    [410, "Gone"],
  ])("%d %j", async (status, body) => {
    company().optionally().reply(200, THERE);
    issue().reply(status, body).patch("/api/issues/1").reply(status, body);
    await expect(read()).rejects.toMatchObject(OUTAGE);
    await expect(write()).rejects.toMatchObject(OUTAGE);
  });
});

describe.each([DELETED, NO_ROUTE])("$error", (words) => {
  it("holds if Paperclip shows the company and says it again", async () => {
    issue().twice().reply(404, words).patch("/api/issues/1").reply(404, words);
    company().twice().reply(200, THERE);
    expect(await read()).toBeUndefined();
    await expect(write()).rejects.toMatchObject({ outcome: "refused", status: 404 });
  });

  it.each([
    [404, words],
    [403, { error: "User does not have access to this company" }],
    [200, "<html>Back soon</html>"],
  ])("does not hold if the company gets %d", async (status, body) => {
    issue().reply(404, words).patch("/api/issues/1").reply(404, words);
    company().twice().reply(status, body);
    await expect(read()).rejects.toMatchObject(OUTAGE);
    await expect(write()).rejects.toMatchObject(OUTAGE);
  });

  it("does not hold if the second answer differs", async () => {
    issue().reply(404, words).get("/api/issues/1").reply(200, { id: "1" });
    company().reply(200, THERE);
    expect(await read()).toEqual({ id: "1" });
  });
});

it("confirms a missing route once, and still sees an outage or an upgrade at once", async () => {
  const paperclip = client();
  issue().thrice().reply(404, NO_ROUTE);
  company().once().reply(200, THERE);
  expect([await read(paperclip), await read(paperclip)]).toEqual([undefined, undefined]);
  issue().reply(404, "404 page not found");
  await expect(read(paperclip)).rejects.toMatchObject(OUTAGE);
  issue().reply(200, { id: "1" });
  expect(await read(paperclip)).toEqual({ id: "1" });
});
