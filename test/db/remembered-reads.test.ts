import { eq, sql } from "drizzle-orm";
import { afterAll, expect, it, vi } from "vitest";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { drizzleOn, startPglite } from "../../db/pglite.ts";
import { rememberingReads } from "../../db/remembered-reads.ts";
import { companyState } from "../../db/schema/company-state.ts";

const client = await startPglite();
afterAll(() => client.closed || client.close());
await client.exec(`
  create schema kiki;
  create table kiki.company_state (company_id text, name text, stored json, primary key (company_id, name));
  create table kiki.other (id int)`);
const db = drizzleOn(rememberingReads(client));
const scope = { db, company: { id: "acme" } };
const read = () => readState(scope, "count", z.unknown());
const write = (value: unknown, to: Parameters<typeof writeState>[0] = scope) =>
  writeState(to, "count", value);

it("asks once while the table is not written to, and gives each caller its own rows", async () => {
  await write([1]);
  const sent = vi.spyOn(client, "query");
  ((await read()) as number[]).push(2);
  await db.execute(sql`insert into "kiki"."other" values (1)`);
  ((await read()) as number[]).push(3);
  expect(await read()).toEqual([1]);
  expect(sent).toHaveBeenCalledTimes(2);
});

it("sees every kind of write, also one that is still on its way", async () => {
  const writes: [unknown, () => PromiseLike<unknown>][] = [
    [1, () => write(1)],
    [2, () => db.update(companyState).set({ stored: { value: 2 } })],
    [3, () => db.execute(sql`update kiki.company_state set stored = '{"value": 3}'`)],
    [4, () => db.transaction((tx) => write(4, { ...scope, db: tx }))],
    [undefined, () => db.delete(companyState).where(eq(companyState.name, "count"))],
  ];
  for (const [value, change] of writes) {
    await db.execute("checkpoint");
    await Promise.all([read(), change(), read()]);
    expect(await read()).toBe(value);
  }
});

it("keeps nothing of a transaction that was rolled back, and does not answer once closed", async () => {
  await write(1);
  const undone = db.transaction(async (tx) => {
    await write(2, { ...scope, db: tx });
    expect(await readState({ ...scope, db: tx }, "count", z.unknown())).toBe(2);
    throw new Error("Undone");
  });
  await expect(undone).rejects.toThrow("Undone");
  expect(await read()).toBe(1);
  await client.close();
  await expect(read()).rejects.toThrow();
});
