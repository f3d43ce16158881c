const OPEN = "<!-- kiki:directives -->";
const CLOSE = "<!-- /kiki:directives -->";

/** Also what an editor or a slip has made of a marker. */
const MARKER_LIKE =
  /(?:<|&lt;)!-{1,3} {0,3}\/? {0,3}kiki\\?:directives|kiki\\?:directives {0,3}-{1,3}(?:>|&gt;)/gi;
const FENCE = /^ {0,3}(?:```|~~~)/gm;

type Located =
  | { kind: "absent" }
  | { kind: "damaged" }
  /** `before` and `after` are all that lies outside the markers. `text` has plain line feeds. */
  | { kind: "present"; before: string; text: string; after: string };

function standsAlone(file: string, marker: string, at: number): boolean {
  const rest = file.slice(at + marker.length);
  return (
    at >= 0 &&
    (/^\uFEFF?$/.test(file.slice(0, at)) || file[at - 1] === "\n") &&
    /^[ \t]*(?:\r?\n|$)/.test(rest)
  );
}

function fences(text: string): number {
  return text.match(FENCE)?.length ?? 0;
}

/** Anything but one pair of markers, in order and each on a line of its own, is damaged. */
export function locateBlock(file: string): Located {
  const markers = file.match(MARKER_LIKE)?.length ?? 0;
  if (markers === 0) return { kind: "absent" };
  const [open, close] = [file.indexOf(OPEN), file.indexOf(CLOSE)];
  if (markers !== 2 || close < open || !standsAlone(file, OPEN, open) || !standsAlone(file, CLOSE, close)) {
    return { kind: "damaged" };
  }
  const [before, after] = [file.slice(0, open), file.slice(close + CLOSE.length)];
  // A pair inside a code block is someone's example.
  if (fences(before) % 2 === 1 && fences(after) % 2 === 1) return { kind: "damaged" };
  const text = file
    .slice(open + OPEN.length, close)
    .replaceAll("\r\n", "\n")
    .trim();
  return { kind: "present", before, text, after };
}

function lineEnding(file: string): string {
  return file.includes("\r\n") ? "\r\n" : "\n";
}

/** A new block goes at the end, after two line breaks and before one, which `withoutBlock` takes back. */
export function withBlock(file: string, text: string): string {
  const found = locateBlock(file);
  if (found.kind === "damaged") return file;
  const eol = lineEnding(found.kind === "present" ? blockOf(file, found) : file);
  const block = `${OPEN}\n${text}\n${CLOSE}`.replaceAll("\n", eol);
  return found.kind === "present" ? found.before + block + found.after : file + eol + eol + block + eol;
}

export function withoutBlock(file: string): string {
  const found = locateBlock(file);
  if (found.kind !== "present") return file;
  const eol = lineEnding(blockOf(file, found));
  const dropBreak = (text: string): string => (text.endsWith(eol) ? text.slice(0, -eol.length) : text);
  const before = dropBreak(dropBreak(found.before));
  const after = found.after.startsWith(eol) ? found.after.slice(eol.length) : found.after;
  // What someone has since put below the block must not run into the line above it.
  const joint = after && before !== found.before && !before.endsWith("\n") ? eol : "";
  return before + joint + after;
}

function blockOf(file: string, { before, after }: { before: string; after: string }): string {
  return file.slice(before.length, file.length - after.length);
}
