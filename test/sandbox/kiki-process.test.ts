import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { eventually } from "./eventually.ts";
import { kikiFolder } from "./kiki-folder.ts";
import { runKiki, startKiki } from "./kiki-process.ts";

function script(code: string, name = "entry.mjs") {
  const path = join(kikiFolder(), name);
  writeFileSync(path, code);
  return path;
}

const daemon = script(`
  process.on("SIGTERM", () => process.exit(0));
  console.error(JSON.stringify({ msg: "Kiki is running", database: process.env.DATABASE_URL }));
  setInterval(() => {}, 1000);
`);

it("runs a TypeScript entry with its input and a clean environment", async () => {
  vi.stubEnv("PAPERCLIP_API_KEY", "inherited");
  const entry = script(
    `const key: unknown = process.env.PAPERCLIP_API_KEY; console.error(process.argv[2], key); process.exitCode = 3; process.stdin.pipe(process.stdout);`,
    "entry.ts",
  );
  expect(await runKiki(["scan"], { entry, stdin: "typed" })).toEqual({
    code: 3,
    stdout: "typed",
    stderr: "scan undefined\n",
  });
});

it("starts, kills, restarts in the same folder, and stops", async () => {
  const kiki = await startKiki({ entry: daemon, config: { companies: [] }, databaseUrl: "postgres://kiki" });
  await kiki.kill();
  expect(kiki.alive).toBe(false);
  await kiki.restart();
  expect(kiki.logs).toEqual([{ msg: "Kiki is running", database: "postgres://kiki" }]);
  expect(readFileSync(join(kiki.cwd, "kiki.yaml"), "utf8")).toBe("companies: []\n");
  expect(await kiki.stop()).toBe(0);
});

it("reports why a start failed", async () => {
  await expect(startKiki({ entry: script(`console.error("unknown key")`) })).rejects.toThrow(
    /exited while starting:\nunknown key/,
  );
});

it("leaves no process or folder behind when the test run is killed", async () => {
  const socketPath = join(kikiFolder(), "alive.sock");
  const server = createServer().listen(socketPath).unref();
  const disconnected = once(server, "connection").then(([socket]) => once(socket.resume(), "close"));
  const entry = script(`
    import { connect } from "node:net";
    connect(${JSON.stringify(socketPath)}, () => import(${JSON.stringify(daemon)}));
  `);
  const run = script(`
    import { startKiki } from ${JSON.stringify(new URL("./kiki-process.ts", import.meta.url).href)};
    const { cwd } = await startKiki({ entry: ${JSON.stringify(entry)} });
    console.log(JSON.stringify({ cwd }));
    process.kill(process.pid, "SIGKILL");
  `);
  const { cwd } = JSON.parse(
    spawnSync(process.execPath, ["--import", "tsx", run], { encoding: "utf8" }).stdout,
  );
  await disconnected;
  await eventually(() => !existsSync(cwd));
});
