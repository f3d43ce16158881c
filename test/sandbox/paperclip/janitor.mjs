// Cleans up after a sandbox. Its owner writes "+PID SIGNAL" for each server that starts and "-PID" for each
// that ends. Standard input closes when the owner is done or dead, however it died; then the servers are
// stopped, newest first, and the folder is removed.
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const graceMs = 10_000;
const folder = process.argv[2];
const stopSignals = new Map();

function send(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const [pid, signal] = line.slice(1).split(" ");
  if (line.startsWith("+")) stopSignals.set(Number(pid), signal);
  else stopSignals.delete(Number(pid));
}

for (const [pid, signal] of [...stopSignals].reverse()) {
  send(pid, signal);
  const deadline = Date.now() + graceMs;
  while (send(pid, 0) && Date.now() < deadline) await sleep(25);
  send(-pid, "SIGKILL");
}
await rm(folder, { recursive: true, force: true, maxRetries: 5 });
