import { defineConfig } from "vitest/config";

const endToEnd = "test/**/*.e2e.test.ts";

export default defineConfig({
  test: {
    globalSetup: ["test/sandbox/postgres-setup.ts"],
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: [endToEnd],
          testTimeout: 60_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: [endToEnd],
          globalSetup: ["test/sandbox/global-setup.ts"],
          // Paperclip adds runs on timers of its own, which can upset a scenario. The report shows each retry.
          retry: 1,
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
