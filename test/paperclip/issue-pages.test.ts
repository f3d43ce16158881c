import nock from "nock";
import { afterEach, expect, it } from "vitest";
import { z } from "zod";
import { createLog } from "../../src/base/log.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { walkIssues } from "../../src/paperclip/issue-lists.ts";

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

const url = "http://paperclip.test";
const row = z.object({ id: z.string(), title: z.string() });
type Row = { id: string; title: unknown; lastActivityAt: Date };
type Way = "by id" | "by offset" | "by offset, in its own order" | "all at once" | "one page only";

/** The latest first, which is the reverse of their ids. */
const board = (count: number): Row[] =>
  Array.from({ length: count }, (_, index) => ({
    id: String(90_000 - index),
    title: "",
    lastActivityAt: new Date(1e12 - index * 1000),
  }));

async function walk(way: Way, rows: Row[], { filter = {}, afterPage = () => {} } = {}) {
  nock(url)
    .persist()
    .get(/issues/)
    .reply((path) => {
      const query = new URL(path, url).searchParams;
      const [offset, limit] = [Number(query.get("offset")), Number(query.get("limit"))];
      if (way === "all at once") return [200, rows];
      if (way === "one page only") return [200, rows.slice(0, limit)];
      if (way === "by offset" && query.get("sortField") === "id")
        return [400, { error: "sortField must be 'updated' when provided" }];
      const after = query.get("afterId") ?? "";
      const ordered = way === "by id" ? rows.toReversed().filter(({ id }) => id > after) : rows;
      return [200, ordered.slice(offset, offset + limit)];
    });
  const paperclip = new Paperclip({ url, log: createLog({ level: "silent", secrets: [] }) });
  const ids: string[] = [];
  for await (const page of walkIssues(paperclip, "c", filter, row)) {
    ids.push(...page.map(({ id }) => id));
    afterPage();
  }
  return ids.sort();
}

const idsOf = (rows: Row[]) => rows.map(({ id }) => id).sort();
const WAYS = ["by id", "by offset", "by offset, in its own order", "all at once"] as const;

it.each(WAYS.flatMap((way) => [0, 1000, 1900, 2500].map((count) => [way, count] as const)))(
  "lists each issue once where Paperclip lists %s, of %d",
  async (way, count) => expect(await walk(way, board(count))).toEqual(idsOf(board(count))),
);

it.each([1, 100, 400])(
  "skips no issue by offset when %d on the first page are closed meanwhile",
  async (count) => {
    const rows = board(2500);
    const afterPage = () => void (rows.length === 2500 && rows.splice(0, count));
    expect(await walk("by offset", rows, { afterPage })).toEqual(idsOf(board(2500)));
  },
);

it("stops at old issues where Paperclip ignores the date", async () => {
  const filter = { updatedSince: new Date(1e12 - 1200_000).toISOString() };
  expect(await walk("by offset", board(5000), { filter })).toEqual(idsOf(board(1900)));
});

it("does not take the only page that it can get for the whole board", async () => {
  await expect(walk("one page only", board(1001))).rejects.toThrow("lists only 1000 issues");
});

it("leaves out only a row that it cannot read", async () => {
  const rows = board(3).map((each, index) => ({ ...each, title: index === 1 ? 7 : "" }));
  expect(await walk("by id", rows)).toEqual(["89998", "90000"]);
});
