import { NIL } from "uuid";
import { z } from "zod";
import { NO_ROUTE } from "./answer.ts";
import type { Paperclip } from "./client.ts";
import { hasStatus } from "./error.ts";

/** Those that `npm run compat` has passed, oldest first. Only `kiki doctor` looks at a version. */
export const TESTED_RELEASES = [
  "2026.403.0",
  "2026.707.0",
  "2026.722.0",
  "2026.817.0",
  "2026.824.0",
  "2026.824.1",
  "2026.831.1",
  "2026.916.1",
];

/** What some releases lack, in the user's words, each with a route that comes with it. */
const FEATURES: [name: string, path: (companyId: string) => string][] = [
  ["agents' questions and plans", () => `/issues/${NIL}/interactions`],
  ["routines", (company) => `/companies/${company}/routines`],
  ["decisions", (company) => `/companies/${company}/decisions?limit=1`],
  ["a list of what needs attention", (company) => `/companies/${company}/attention`],
  ["reasons for runs that did not start", () => `/issues/${NIL}/diagnostics/wakes`],
  ["costs by issue", () => `/issues/${NIL}/cost-summary`],
  ["people's names", (company) => `/companies/${company}/user-directory`],
  ["keys that do not expire", () => "/board-api-keys"],
];

/** Asks about an issue that cannot exist, so that it works in an empty company. */
export async function listLackingFeatures(paperclip: Paperclip, companyId: string): Promise<string[]> {
  const asks: [string, () => Promise<unknown>][] = [
    ...FEATURES.map(([name, path]): [string, () => Promise<unknown>] => [
      name,
      () => paperclip.get(path(companyId), z.unknown()),
    ]),
    [
      "path checks",
      () =>
        paperclip.send("POST", `/issues/${NIL}/file-resources/availability`, { queries: [] }, z.unknown()),
    ],
  ];
  const lacking: string[] = [];
  for (const [name, ask] of asks) {
    await ask().catch((error) => {
      if (!hasStatus(error, 400, 401, 403, 404, 422)) throw error;
      if (error.reason === NO_ROUTE) lacking.push(name);
    });
  }
  return lacking;
}
