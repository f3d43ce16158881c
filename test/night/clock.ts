import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packageFile } from "../../src/base/package-file.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/time.ts";
import { readDuration } from "../../src/config/fields.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import type { Step } from "../sandbox/paperclip/script.ts";

// A night passes in minutes. Kiki has no setting for that, so its clock is shortened from outside.

/** Turns a span of the night into the real milliseconds that stand for it. */
export type Shorten = (span: number) => number;

export const NIGHT = 8 * HOUR;
/** The default of `silentAfter`. */
export const SILENCE = 30 * MINUTE;
/** The default of `deputiesAfter`. */
export const OWNERS_ALONE = HOUR;
/** Polling faster would only take the CPU that the agents need. */
const SHORTEST_SETTING = 3 * SECOND;
/** No clock shortens the start of a process. On a busy machine, a healthy run has printed nothing for 20 s. */
const SHORTEST: Record<string, number> = { hungAfter: MINUTE, longRunAfter: 3 * MINUTE };
/** Where Kiki decides what to try and whom to tell. Elsewhere an hour is about machines, such as a backup's. */
const DECIDING = /^(reaper|steering|notices)\/.*\.js$/;
/** Their minutes pace notifications, and calls to Slack. Other minutes are for a run to start, or to be retried. */
const PACING = ["notices/plan.js", "slack/api.js"];

export function hungAfter(shorten: Shorten): number {
  return Math.max(shorten(HOUR), SHORTEST.hungAfter ?? 0);
}

/** An hour's work. It prints, so it does not hang. */
export function slowWork(shorten: Shorten): Step[] {
  const pause: Step[] = [
    { do: "print", text: "Thinking." },
    { do: "sleep", ms: shorten(SILENCE) / 2 },
  ];
  return Array.from({ length: 4 }, () => pause).flat();
}

/** Each default duration that bears on a night, shortened. `missingAfter` is about Kiki's own death. */
export async function shortenedSettings(shorten: Shorten): Promise<Record<string, Record<string, string>>> {
  const schema = JSON.parse(await readFile(packageFile("kiki.schema.json"), "utf8"));
  const company = schema.properties.companies.anyOf.find((one: Json) => one.properties).properties;
  const shortened = (section: string) =>
    Object.entries<Json>(company[section].properties).flatMap(([name, setting]) => {
      const span = name !== "missingAfter" && readDuration(String(setting.default));
      return span
        ? [[name, `${Math.round(Math.max(shorten(span), SHORTEST[name] ?? SHORTEST_SETTING) / SECOND)}s`]]
        : [];
    });
  return Object.fromEntries(
    ["reaper", "notices", "requests"].map((section) => [section, Object.fromEntries(shortened(section))]),
  );
}

/** Shortens the hour and the day in a throwaway build, so that the limits for each hold as they are. */
export async function shortenHours(entry: string, shorten: Shorten): Promise<void> {
  const source = join(entry, "../..");
  await writeFile(
    join(source, "base/short-time.js"),
    `export * from "./time.js";\nexport const HOUR = ${shorten(HOUR)}, DAY = ${shorten(DAY)};\n`,
  );
  await writeFile(
    join(source, "base/shorter-time.js"),
    `export * from "./short-time.js";\nexport const MINUTE = ${shorten(MINUTE)};\n`,
  );
  let changed = 0;
  for (const name of (await readdir(source, { recursive: true })).filter(
    (one) => DECIDING.test(one) || PACING.includes(one),
  )) {
    const code = await readFile(join(source, name), "utf8");
    if (/\bHOUR\b.*base\/time\.js/.test(code)) changed++;
    const clock = PACING.includes(name) ? "shorter-time" : "short-time";
    await writeFile(join(source, name), code.replace("base/time.js", `base/${clock}.js`));
  }
  if (changed === 0) throw new Error("Kiki no longer takes its hour from src/base/time.ts");
}
