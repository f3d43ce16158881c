import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { createScratch } from "./scratch.ts";

const owner = `
  const { createScratch } = await import(${JSON.stringify(new URL("scratch.ts", import.meta.url).href)});
  const scratch = await createScratch();
  const server = 'require("node:http").createServer((_, r) => r.end()).listen(0, "127.0.0.1", function () { console.log(this.address().port) })';
  const { ready, logTail } = scratch.start(process.execPath, ["-e", server], { env: {}, stopSignal: "SIGTERM" });
  await ready(async () => (await logTail()) !== "");
  console.log(JSON.stringify({ path: scratch.path, port: Number(await logTail()) }));`;

it.each(["SIGINT", "SIGKILL"] as const)("cleans up when its owner gets %s", async (signal) => {
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", owner]);
  const { path, port } = JSON.parse(String(await once(child.stdout, "data")));
  const url = `http://127.0.0.1:${port}`;
  expect((await fetch(url)).ok).toBe(true);

  child.kill(signal);

  await vi.waitFor(() => expect(existsSync(path)).toBe(false), { timeout: 50_000 });
  await expect(fetch(url)).rejects.toThrow();
});

it("shows the log of a server that dies while starting", async ({ onTestFinished }) => {
  const scratch = await createScratch();
  onTestFinished(scratch.remove);
  const server = scratch.start(process.execPath, ["-e", "throw new Error('port taken')"], {
    stopSignal: "SIGTERM",
  });
  await expect(server.ready(async () => false)).rejects.toThrow("port taken");
});
