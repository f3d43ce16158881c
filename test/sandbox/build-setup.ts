import type { TestProject } from "vitest/node";
import { buildKiki } from "../faults/build.ts";

/** Tests start Kiki many times, and a build starts in a third of the time that the source takes. */
export default async function setup({ config }: TestProject): Promise<void> {
  if (!config.watch) process.env.SANDBOX_KIKI_ENTRY = await buildKiki();
}
