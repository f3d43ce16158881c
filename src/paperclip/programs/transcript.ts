import { z } from "zod";
import { jsonIn } from "../../base/text.ts";
import type { Piece } from "./events.ts";
import { EVENT_SHAPES, programOf } from "./programs.ts";

// Turns a stretch of a run's log into the agent's words, and says when it last worked.

const chunkSchema = z.object({ ts: z.coerce.date(), stream: z.string().catch("stdout"), chunk: z.string() });

interface Line {
  at: Date;
  stream: string;
  text: string;
}

/** Paperclip's adapters begin their own lines so. A gateway's hold its outgoing request. */
const ADAPTERS_OWN = /^\[(paperclip|acpx|hermes|hermes-gateway|openclaw-gateway)\]/;
const GATEWAY_EVENT = /^\[\w+-gateway:event\] run=\S+ (?:event|stream)=(\S+) data=(.*)$/;

/** The last lines of what the agent said and did, among them its last words. Secrets are still in them. */
export function lastLinesIn(log: string, most: number): string {
  const printed = linesIn(log);
  const isModels = printed.some(({ text }) => text.startsWith('{"'));
  const all = printed.flatMap((line): Piece[] => {
    const isAside = isModels && line.stream === "stderr" && !ADAPTERS_OWN.test(line.text);
    return isAside ? [{ kind: "status", text: line.text }] : piecesOf(line);
  });
  // A warning matters only if no work followed it.
  const lastWork = all.findLastIndex(({ kind }) => kind !== "status");
  const pieces: { kind: Piece["kind"]; text?: string }[] = [];
  for (const piece of all.filter(({ kind }, index) => kind !== "status" || index > lastWork)) {
    const last = pieces.at(-1);
    if (piece.kind === "fragment" && last?.kind === "fragment") last.text += piece.text;
    else pieces.push({ ...piece });
  }
  const lines = pieces
    .flatMap(({ kind, text = "" }) => text.split("\n").map((line) => ({ kind, line })))
    .filter(({ line }) => line.trim() !== "")
    .filter(({ line }, index, others) => line !== others[index - 1]?.line);
  const tail = lines.slice(-most);
  const spoken = lines.findLast(({ kind }) => kind === "words" || kind === "fragment");
  return (spoken && !tail.includes(spoken) ? tail.with(0, spoken) : tail).map(({ line }) => line).join("\n");
}

export function lastOutputIn(log: string): Date | undefined {
  return linesIn(log).at(-1)?.at;
}

/** When it last printed more than its status. A model's program keeps `stderr` for its own retries and warnings. */
export function lastWorkIn(log: string, adapterType: string | undefined): Date | undefined {
  const isScript = programOf(adapterType).runsAs === "script";
  return linesIn(log).findLast(
    (line) => (isScript || line.stream === "stdout") && piecesOf(line).some(({ kind }) => kind !== "status"),
  )?.at;
}

export function withoutAdaptersLines(printed: string): string {
  return printed
    .split("\n")
    .filter((line) => line.trim() !== "" && !ADAPTERS_OWN.test(line))
    .join("\n");
}

/** A chunk can end anywhere, so a line is joined within its stream, and has the time of its last part. */
function linesIn(log: string): Line[] {
  const lines: Line[] = [];
  const unfinished = new Map<string, Line>();
  let before = "";
  for (const row of log.split("\n")) {
    const { ts: at, stream, chunk } = chunkSchema.safeParse(jsonIn(row)).data ?? {};
    if (!at || !stream || !chunk) continue;
    // Paperclip prints the text of a Hermes event again, bare.
    const isEcho = / event=message\.delta /.test(before) && !/^\[hermes-gateway/.test(chunk);
    before = chunk;
    if (isEcho) continue;
    for (const text of chunk.split(/(?<=\n)/)) {
      const begun = ADAPTERS_OWN.test(text) ? undefined : unfinished.get(stream);
      const line = Object.assign(begun ?? {}, { at, stream, text: (begun?.text ?? "") + text });
      if (!begun) lines.push(line);
      if (text.endsWith("\n")) unfinished.delete(stream);
      else unfinished.set(stream, line);
    }
  }
  return lines.sort((a, b) => Number(a.at) - Number(b.at));
}

function piecesOf(line: Line): Piece[] {
  const text = line.text.trimEnd();
  if (ADAPTERS_OWN.test(text)) return [{ kind: "status" }];
  const [, type, data = ""] = GATEWAY_EVENT.exec(text) ?? [];
  const event = type ? { ...(jsonIn(data) as object), type } : jsonIn(text);
  // Paperclip cuts long chunks, and a stretch can begin within an event. Half of one is not words.
  if (typeof event !== "object" || Array.isArray(event))
    return /^\{"|"[}\]]*\}$|":[^"]*\}$/.test(text) ? [{ kind: "work" }] : [{ kind: "words", text }];
  for (const shape of EVENT_SHAPES) {
    const { data: pieces } = shape.safeParse(event);
    if (pieces) return pieces;
  }
  return [{ kind: "work" }];
}
