import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { pino } from "pino";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { openPostgres } from "../../db/postgres.ts";
import { messages } from "../../db/schema/messages.ts";
import { createScheduler } from "../../schedulers/agenda.ts";
import { eventually } from "../sandbox/eventually.ts";
import { hasPostgres, type Postgres, startPostgres } from "../sandbox/postgres.ts";

const it = test.runIf(hasPostgres());
let server: Postgres;
beforeAll(async () => {
  server = await startPostgres();
  return server.stop;
});

async function open(...args: Parameters<typeof openPostgres>) {
  const store = await openPostgres(...args);
  onTestFinished(() => store.close());
  return store;
}

it("keeps a lock with its holder through a restart, from old and new processes alike", async () => {
  const url = await server.createDatabase();
  const [holder, rival] = await Promise.all([open(url), open(url)]);
  await holder.locks.exclusive("work", async () => {
    await server.restart();
    for (const { locks } of [await open(url), rival]) {
      await eventually(() => locks.ifFree("other work", async () => true));
      expect(await locks.ifFree("work", async () => "ran")).toBeUndefined();
    }
  });
  expect(await rival.locks.ifFree("work", async () => "ran")).toBe("ran");
});

it("leaves nothing locked when the work ends while the database is down", async () => {
  const url = await server.createDatabase();
  const [holder, rival] = await Promise.all([open(url), open(url)]);
  let finish = () => {};
  let work: Promise<void> | undefined;
  await new Promise<void>((began) => {
    work = holder.locks.exclusive(
      "work",
      () =>
        new Promise<void>((resolve) => {
          finish = resolve;
          began();
        }),
    );
  });
  await server.restart(async () => {
    finish();
    await work;
  });
  for (const { locks } of [holder, rival]) await eventually(() => locks.ifFree("work", async () => true));
});

it("outlives a restart while the scheduler holds a connection, as it does at a start", async () => {
  const { jobPool } = await open(await server.createDatabase());
  const client = await jobPool.connect();
  await server.restart();
  await expect(client.query("select 1")).rejects.toThrow();
  client.release();
  await eventually(() => jobPool.query("select 1"));
});

it.for([0, 1])("lets the scheduler's start be tried again when its connection %i fails", async (failing) => {
  const store = await open(await server.createDatabase());
  const connectToPool = store.jobPool.connect.bind(store.jobPool);
  let count = 0;
  vi.spyOn(store.jobPool, "connect").mockImplementation(() =>
    count++ === failing ? Promise.reject(new Error("It is restarting")) : connectToPool(),
  );
  await expect(createScheduler(store, pino({ enabled: false }))).rejects.toThrow("It is restarting");
});

it("gets over connections that fall silent, as when the database's host loses power", async () => {
  const url = new URL(await server.createDatabase());
  const port = Number(url.port);
  const pairs: [client: Socket, database: Socket][] = [];
  const relay = createServer((client) => {
    const database = connect(port, "127.0.0.1");
    for (const socket of [client, database]) socket.on("error", () => {});
    client.pipe(database).pipe(client);
    pairs.push([client, database]);
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  url.port = String((relay.address() as AddressInfo).port);
  onTestFinished(() => {
    relay.close();
    for (const socket of pairs.flat()) socket.destroy();
  });
  const { db, locks, jobPool } = await open(url.href, 3000);
  const uses = [
    () => db.$count(messages),
    () => locks.exclusive("work", async () => 0),
    () => jobPool.query("select 1"),
  ];
  for (const use of uses) await use();

  for (const [client, database] of pairs) {
    client.unpipe().resume();
    database.unpipe().destroy();
  }
  await Promise.all(uses.map((use) => eventually<unknown>(use)));
});
