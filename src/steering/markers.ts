import { NUMBERED, type NumberedKind } from "../../db/schema/orders.ts";
import type { CompanyContext } from "../context.ts";
import { type Comment, isByUser } from "../paperclip/comments.ts";
import { HeldBack } from "../paperclip/dry-run.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { findDocument, putDocument } from "../paperclip/issue-documents.ts";

// Kiki's key writes as a real user, so Kiki knows its own words by these. They outlive its database.

export const NOTES_KEY = "kiki";

const INTRODUCTION = "Kiki writes here when a comment would start a run, or end a review or a question.\n";
const KINDS = NUMBERED.join("|");
const COMMENT_MARKER = new RegExp(`\\n\`kiki:(${KINDS}):(\\d{1,6})\`$`);
const NOTE_LINE = new RegExp(
  `^[-*] (\\S{24}) .*\`kiki:(escalated|warned|reset|${KINDS}):([\\w.-]+)\`\\s*$`,
  "gm",
);
const QUOTED_WORDS = /^(`{3,})text\n.*?\n\1$/gms;

export interface Marker {
  kind: NumberedKind;
  number: number;
}

export function withMarker(text: string, { kind, number }: Marker): string {
  return `Kiki: ${text}\n\n\`kiki:${kind}:${number}\``;
}

/** An agent that quotes a nudge, or a person who addresses Kiki, is not taken for Kiki. */
export function markerOf(comment: Comment): Marker | undefined {
  if (!isByUser(comment) || !comment.body.startsWith("Kiki: ")) return undefined;
  const [, kind, number] = COMMENT_MARKER.exec(comment.body) ?? [];
  return kind ? { kind: kind as NumberedKind, number: Number(number) } : undefined;
}

/** A line of the issue's `kiki` document. */
export interface Note {
  kind: "escalated" | "warned" | "reset" | NumberedKind;
  ref: string;
  at: Date;
}

export function notesIn(body: string): Note[] {
  return [...body.replace(QUOTED_WORDS, "").matchAll(NOTE_LINE)].flatMap(([, time = "", kind, ref = ""]) => {
    const at = new Date(time);
    return Number.isNaN(at.getTime()) ? [] : [{ kind: kind as Note["kind"], ref, at }];
  });
}

/**
 * Adds a line, with a person's quoted words below it. A repeat only gives the line its new time. Returns
 * false if Paperclip refuses, as it does for a locked document.
 */
export async function writeNote(
  ctx: CompanyContext,
  issueId: string,
  { kind, ref, at }: Note,
  text: string,
  quote?: string,
): Promise<boolean> {
  const base = await findDocument(ctx.paperclip, issueId, NOTES_KEY);
  const before = base?.body ?? INTRODUCTION;
  const entry = (time: Date): string =>
    `- ${time.toISOString()} ${text} \`kiki:${kind}:${ref}\`${quote ? `\n\n${quote}\n` : ""}`;
  const earlier = notesIn(before).findLast((note) => note.kind === kind && note.ref === ref);
  const others = earlier ? before.replace(`\n${entry(earlier.at).trimEnd()}`, "") : before;
  const body = `${others}\n${entry(at)}`;
  try {
    await putDocument(ctx.paperclip, issueId, { key: NOTES_KEY, title: "Kiki's notes", body, base });
    return true;
  } catch (err) {
    // In a dry run, the nudge behind this note is to show too.
    if (err instanceof HeldBack) return true;
    if (!(err instanceof PaperclipError) || err.outcome !== "refused") throw err;
    ctx.log.warn({ err, issueId }, "Paperclip refused a note");
    return false;
  }
}
