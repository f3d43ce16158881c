import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { packageFile } from "../../base/package-file.ts";
import { MINUTE } from "../../base/time.ts";
import type { Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { redact } from "../redact.ts";
import { Poll } from "./poll.ts";

// Given as text, so that it runs alike from the source and from the build.
const DETECT = `
  import { json } from "node:stream/consumers";
  import { eld } from "eld/extrasmall";
  const detections = (await json(process.stdin)).map((text) => eld.detect(text));
  console.log(JSON.stringify(detections.map((one) => (one.isReliable() ? one.language : ""))));`;

/**
 * Each text's ISO 639-1 code, or "" if it is too short or odd to tell. The library gets a process of its
 * own: loading it would hold up a decision, and not even a worker thread gives its memory back.
 */
async function detectLanguages(texts: string[]): Promise<string[]> {
  const args = ["--max-semi-space-size=1", "--input-type=module", "--eval", DETECT];
  const detecting = promisify(execFile)(process.execPath, args, {
    cwd: packageFile("."),
    env: {},
    timeout: MINUTE,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  // If the process fails, its own error says more than the broken pipe.
  detecting.child.stdin?.on("error", () => {}).end(JSON.stringify(texts));
  return z.array(z.string()).parse(JSON.parse((await detecting).stdout));
}

interface Sample {
  rank: number;
  at: number;
  text: string;
}

const SAMPLES_PER_PERSON = 40;
const MOST_SAMPLES = 4000;

/** Scatters timestamps, so that the sample is the same in whatever order messages are read. */
function rankOf(at: number): number {
  const mixed = Math.imul(at, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 2;
}

/** Holds a few of each person's messages in memory, since detecting a language is slow. */
export class LanguageSample {
  private readonly samples = new Map<string, Sample[]>();

  add({ author, at, wordCount }: Observation, prose: string): void {
    if (wordCount < 3) return;
    const rank = rankOf(at);
    const own = this.samples.get(author) ?? [];
    if (rank >= (own[SAMPLES_PER_PERSON - 1]?.rank ?? Infinity)) return;
    const place = own.findLastIndex((sample) => sample.rank <= rank) + 1;
    own.splice(place, 0, { rank, at, text: prose.slice(0, 200) });
    if (own.length > SAMPLES_PER_PERSON) own.pop();
    this.samples.set(author, own);
  }

  /** The sample's messages by language. Those too short or odd to tell count under "". */
  async poll(): Promise<Poll<string>> {
    const poll = new Poll<string>();
    if (this.samples.size === 0) return poll;
    const each = Math.ceil(MOST_SAMPLES / this.samples.size);
    const chosen = [...this.samples].flatMap(([author, own]) =>
      own.slice(0, each).map((one) => ({ ...one, author })),
    );
    const codes = await detectLanguages(chosen.map(({ text }) => redact(text, " ")));
    for (const [index, sample] of chosen.entries()) poll.add(sample, codes[index] ?? "");
    return poll;
  }
}

export function language(poll: Poll<string>): Pattern | undefined {
  const [code] = poll.shares().keys();
  const agreed = code && poll.agreement((option) => option === code, 0.7);
  return agreed
    ? { kind: "language", value: code, support: agreed.support, period: agreed.period }
    : undefined;
}

/** The other languages that people write in, most used first, if together they make up a third or more. */
export function languagesBeyond(known: readonly string[], poll: Poll<string>): string[] {
  const others = [...poll.shares()].filter(([code, share]) => code && share >= 0.1 && !known.includes(code));
  return others.reduce((sum, [, share]) => sum + share, 0) >= 1 / 3 ? others.map(([code]) => code) : [];
}
