import { join } from "node:path";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { expect, it } from "vitest";
import { z } from "zod";
import { migrationLevel } from "../../db/backup/catalog.ts";
import { verifyBackup } from "../../db/backup/format.ts";
import { load } from "../../db/backup/load.ts";
import { writeState } from "../../db/company-state.ts";
import { MIGRATIONS } from "../../db/database.ts";
import { addMessage } from "../../db/messages.ts";
import { openStore, readStore } from "../../db/open-store.ts";
import type { Operation } from "../../src/app/socket/operation.ts";
import { perform } from "../../src/app/socket/perform.ts";
import { errorText } from "../../src/base/errors.ts";
import { parseEnvironment } from "../../src/config/environment.ts";
import type { CompanyContext } from "../../src/context.ts";
import { installation } from "../operations/installation.ts";
import { readRecording } from "../upgrade/recording.ts";

/** Tries each way of writing, as a faulty tool might, and returns why each failed. */
const trespass: Operation<string, string[]> = {
  name: "trespass",
  input: z.string(),
  output: z.array(z.string()),
  async run(host, issueId) {
    const ctx = (await host.kiki()).companies[0] as CompanyContext;
    ctx.wakeCourier();
    const writes = await Promise.allSettled([
      writeState(ctx, "x", 1),
      ctx.db.transaction((db) => writeState({ ...ctx, db }, "x", 1)),
      ctx.slack.api.call("chat.postMessage", { channel: ctx.company.channelId, text: "x" }, z.unknown()),
      ctx.paperclip.send("PATCH", `/issues/${issueId}`, { title: "x" }, z.unknown()),
    ]);
    return writes.map((write) => (write.status === "rejected" ? errorText(write.reason) : "written"));
  },
};

it("gives a reading command no way to write, to post what is queued, or to migrate", async (t) => {
  const { company, slack, proxy, channel, proposal, options } = await installation(t);
  const env = parseEnvironment({
    ...options.env,
    DATABASE_URL: options.databaseUrl,
    KIKI_DATA_DIR: join(options.cwd, "data"),
    KIKI_CONFIG: join(options.cwd, "kiki.yaml"),
  });
  const refused = [/read-only/, /read-only/, /held back/, /held back/].map((why) =>
    expect.stringMatching(why),
  );
  const store = await openStore(env);
  const queued = { key: "queued", channelId: channel.id, content: { text: "Queued" }, contentHash: "" };
  await addMessage({ db: store.db, company }, { ...queued, dueAt: new Date(0), createdAt: new Date(0) });
  await store.close();

  expect(await perform(env, trespass, proposal.id)).toEqual(refused);

  const [first] = readMigrationFiles(MIGRATIONS);
  const { backup } = readRecording("format-1", { lead: "U1", ops: "C1", dm: "D1" });
  const old = await openStore(env);
  await load(old.db, await verifyBackup("Format 1", backup), first && [first]);
  await old.close();
  expect(await perform(env, trespass, proposal.id)).toEqual(refused);
  expect(await readStore(env, migrationLevel)).toBe(first?.folderMillis);

  expect(slack.calls.filter(({ method }) => /^chat\.|\.open$/.test(method))).toEqual([]);
  expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});
