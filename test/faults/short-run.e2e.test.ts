import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { buildKiki } from "./build.ts";
import { report } from "./report.ts";
import { runFaults } from "./run.ts";

// On Postgres this starts a server of its own, to restart it.
const setUp = inject("postgresUrl")
  ? ({ database: "postgres", replicas: 2 } as const)
  : ({ database: "embedded", replicas: 1 } as const);

it("keeps every guarantee through a short run with each kind of fault", {
  timeout: 1200_000,
}, async () => {
  const logs = await mkdtemp(join(tmpdir(), "kiki-faults-"));
  const outcome = await runFaults({
    logs,
    ...setUp,
    paperclip: inject("paperclip"),
    entry: await buildKiki(),
    seed: 1,
    faults: 60,
  });
  expect(outcome.findings, `${report(outcome)}\nThe logs are in ${logs}`).toEqual([]);
  await rm(logs, { recursive: true });
  expect(outcome.strikes.length).toBeGreaterThanOrEqual(60);
  expect(outcome.evidence.remedies.map(({ remedy }) => remedy)).toEqual(
    expect.arrayContaining(["reply", "retry", "reassign", "reopen", "typed", "cancel"]),
  );
});
