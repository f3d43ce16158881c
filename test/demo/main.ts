import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { playDirectives } from "./directives.ts";
import { chapter, progress } from "./narrator.ts";
import { playProposals } from "./proposals.ts";
import { type Stage, setStage } from "./stage.ts";
import { playStalls } from "./stalls.ts";
import { playWork } from "./work.ts";

const { real } = parseArgs({ options: { real: { type: "boolean" } } }).values;
const stops: (() => Promise<unknown>)[] = [];
let stage: Stage | undefined;
try {
  stage = await setStage(stops, real ? "real" : "scripted");
  await playWork(stage);
  await playProposals(stage);
  await playStalls(stage);
  await playDirectives(stage);
  assert.deepEqual(stage.slack.refusals, []);
  chapter("All four flows ran. README.md says how to connect a real workspace.");
} catch (error) {
  console.error(`\nThe demo failed: ${error instanceof Error ? error.message : error}`);
  if (stage) console.error(`Kiki's log:\n${stage.kiki.stderr}`);
  process.exitCode = 1;
} finally {
  progress("Stopping the sandbox…");
  for (const stop of stops.reverse()) await stop().catch(console.error);
}
