import { describe, expect, it, vi } from "vitest";
import type { Paperclip } from "../../src/paperclip/client.ts";
import { readLastLines, readLife, readRunEnding } from "../../src/paperclip/run-output.ts";
import { LAST_WORDS } from "../sandbox/model/minds.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { logContent, type Recording, readRecordings } from "./recorded/read.ts";

const PLANTED: Record<string, RegExp> = {
  "refused-key": /^login$/,
  "expired-login": /^login$/,
  "no-key": /^login$/,
  "usage-limit": /^quota$/,
  "rate-limit": /^quota$/,
  "no-credit": /^credit$/,
  overload: /^overload$/,
  unreachable: /^unreachable$/,
  "too-long": /^too_long$/,
  "unknown-model": /^model$/,
  "unlisted-model": /^model$/,
  "named-model": /^setup$/,
  "program-missing": /^(program|setup)$/,
};

function serving(recording: Recording) {
  const get = async (path: string, schema: Json) =>
    schema.parse(path.endsWith("/log") ? { content: logContent(recording) } : recording.run);
  return { url: "http://127.0.0.1:3100", get } as unknown as Paperclip;
}

function endingOf(recording: Recording): Promise<Json> {
  const run = { ...recording.listed, finishedAt: new Date(recording.listed.finishedAt) };
  return readRunEnding(serving(recording), run, recording.adapterType);
}

// The machine that made the recordings kept this time.
vi.stubEnv("TZ", "UTC");

const recordings = readRecordings();
const withStatus = (status: string) => recordings.filter(({ run }) => run.status === status);

describe("a recorded run", () => {
  it.for(withStatus("failed"))("of $program that failed of $planted is read so", async (recording) => {
    const { faults, error } = await endingOf(recording);
    expect(faults).toContainEqual(expect.stringMatching(PLANTED[recording.planted] as RegExp));
    // Only a category can mean several things, and it is not worth quoting.
    if (/^ACP agent reported/.test(recording.run.error)) expect(error).toBe("");
    else expect([faults.length, error]).toEqual([1, expect.stringMatching(/\w/)]);
  });

  const limits = withStatus("failed").filter(({ planted }) => planted === "usage-limit");
  it.for(limits)("of $program at its limit has the true reset or none", async (recording) => {
    const { resetsAt } = await endingOf(recording);
    const isNamed = /resets \d|try again at/.test(recording.run.error);
    if (isNamed || resetsAt)
      expect(Math.abs(resetsAt - Date.parse(`${recording.resetsAt}`))).toBeLessThan(60_000);
  });

  const hung = recordings.filter(({ planted }) => planted === "hang");
  it.for(hung)(
    "of $program that hangs has its last words, and nothing of the machinery",
    async (recording) => {
      const lines = await readLastLines(serving(recording), "run", 8);
      expect(lines.split("\n").filter((line) => !line.startsWith("(uses "))).toEqual([LAST_WORDS]);
    },
  );

  const retrying = withStatus("running").filter(({ planted }) => planted === "unreachable");
  it.for(retrying)("of $program that cannot reach its provider shows no life", async (recording) => {
    const { at, printedAt } = await readLife(serving(recording), "run", recording.adapterType, new Date(0));
    const { startedAt } = recording.run;
    expect(Number(at) - Date.parse(startedAt)).toBeLessThan((Number(printedAt) - Date.parse(startedAt)) / 2);
  });

  it.for(recordings)(
    "of $program with $planted shows no event, request or category as words",
    async (recording) => {
      const lines = await readLastLines(serving(recording), "run", 25);
      expect(lines).not.toMatch(/^\{"type"|request headers|ACP agent reported|^\[paperclip\]/m);
    },
  );
});
