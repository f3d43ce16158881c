import { setImmediate as nextTurn } from "node:timers/promises";
import { afterAll, expect, it } from "vitest";
import { openInMemory } from "../../db/embedded.ts";
import { openPostgres } from "../../db/postgres.ts";
import { eventually } from "../sandbox/eventually.ts";
import { testDatabaseUrl } from "../support/database.ts";

// On Postgres these are two sessions, which also boot at once on an empty database.
const url = await testDatabaseUrl();
const stores = url ? await Promise.all([openPostgres(url), openPostgres(url)]) : [await openInMemory()];
const locksOf = (index: number) => (stores[index % stores.length] as (typeof stores)[0]).locks;
afterAll(() => Promise.all(stores.map((store) => store.close())));

it("runs work under one name one at a time, also after a failure", async () => {
  let count = 0;
  const results = await Promise.allSettled(
    Array.from({ length: 20 }, (_, index) =>
      locksOf(index).exclusive("counter", async () => {
        const before = count;
        await nextTurn();
        count = before + 1;
        if (index === 3) throw new Error("failed");
      }),
    ),
  );
  expect(count).toBe(20);
  expect(results.filter(({ status }) => status === "rejected")).toHaveLength(1);
});

it("skips work whose name is held, and no other", async () => {
  await locksOf(0).exclusive("held", async () => {
    expect(await locksOf(1).ifFree("held", async () => "ran")).toBeUndefined();
    expect(await locksOf(1).ifFree("other", async () => "ran")).toBe("ran");
  });
  expect(await locksOf(1).ifFree("held", async () => "ran")).toBe("ran");
});

it("lets a waiter in before a job that takes the lock again at once", async () => {
  const order: string[] = [];
  let waiter: Promise<unknown> | undefined;
  await locksOf(0).exclusive("busy", async () => {
    waiter = locksOf(1).exclusive("busy", async () => order.push("waiter"));
    // On Postgres the waiter is in line once its place is taken.
    if (url) await eventually(async () => !(await locksOf(0).ifFree("next:busy", async () => true)));
  });
  await locksOf(0).exclusive("busy", async () => order.push("job"));
  await waiter;
  expect(order).toEqual(["waiter", "job"]);
});
