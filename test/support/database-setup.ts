import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { kikiFolder } from "../sandbox/kiki-folder.ts";

declare module "vitest" {
  interface ProvidedContext {
    /** Where the first test that makes an embedded database leaves an empty one for the others. */
    emptyDatabaseFile: string;
  }
}

export default function setup(project: TestProject): void {
  project.provide("emptyDatabaseFile", join(kikiFolder(), "empty.tar"));
}
