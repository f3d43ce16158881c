import { defineConfig } from "vitest/config";
import { notRepeatedOnPostgres, quickFiles, SlowestFirst } from "./test/support/select.ts";

const endToEnd = "test/**/*.e2e.test.ts";
const quick = quickFiles();
/** As `kiki` sets them for the embedded database. */
const execArgv = ["--liftoff-only", "--expose-gc"];
/** Transforming the source takes longer than many a test. */
const experimental = { fsModuleCache: true };

export default defineConfig(({ mode }) => {
  const repeats = mode === "second-pass" ? notRepeatedOnPostgres() : [];
  // Longer than `eventually` waits, as that says what it waited for.
  const unit = { execArgv, experimental, testTimeout: 180_000, hookTimeout: 180_000 };
  return {
    test: {
      globalSetup: [
        "test/sandbox/postgres-setup.ts",
        "test/sandbox/build-setup.ts",
        "test/support/database-setup.ts",
      ],
      // One more than two cores, as the longest files mostly wait for Paperclip's timers and Kiki's.
      maxWorkers: 3,
      experimental,
      sequence: { sequencer: SlowestFirst },
      projects: [
        { test: { ...unit, name: "quick", include: quick, exclude: repeats } },
        {
          test: {
            ...unit,
            name: "unit",
            include: ["test/**/*.test.ts"],
            exclude: [endToEnd, ...quick, ...repeats],
          },
        },
        {
          test: {
            name: "e2e",
            // Apart from the others, which keep a core busy each.
            sequence: { groupOrder: 1 },
            include: [endToEnd],
            exclude: repeats,
            globalSetup: ["test/sandbox/global-setup.ts"],
            execArgv,
            experimental,
            testTimeout: 360_000,
            hookTimeout: 240_000,
          },
        },
      ],
    },
  };
});
