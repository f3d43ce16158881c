import { defineConfig } from "vitest/config";

const endToEnd = "test/**/*.e2e.test.ts";
/** Compiling the embedded database well takes longer than a test file then uses it. */
const execArgv = ["--liftoff-only"];

export default defineConfig({
  test: {
    globalSetup: ["test/sandbox/postgres-setup.ts", "test/sandbox/build-setup.ts"],
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: [endToEnd],
          execArgv,
          testTimeout: 60_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: "e2e",
          // Last, as Paperclip stays busy with the companies that these leave behind.
          sequence: { groupOrder: 1 },
          include: [endToEnd],
          globalSetup: ["test/sandbox/global-setup.ts"],
          execArgv,
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
