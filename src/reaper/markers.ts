import type { AttemptKind } from "../../db/schema/reaper.ts";
import type { CompanyContext } from "../context.ts";
import { type Comment, isByUser } from "../paperclip/comments.ts";
import { HeldBack } from "../paperclip/dry-run.ts";
import { PaperclipError } from "../paperclip/error.ts";
import { findDocument, putDocument } from "../paperclip/issue-documents.ts";

// Kiki's key writes as a real user, so Kiki knows its own words by these. They outlive its database.

export const NOTES_KEY = "kiki";

const INTRODUCTION =
  "Kiki watches this issue for stalls. It writes here because a comment would start a run.\n";

export interface AttemptMarker {
  kind: AttemptKind;
  number: number;
}

export function withAttemptMarker(text: string, { kind, number }: AttemptMarker): string {
  return `Kiki: ${text}\n\n\`kiki:${kind}:${number}\``;
}

/** An agent that quotes a nudge, or a person who addresses Kiki, is not taken for Kiki. */
export function attemptMarkerOf(comment: Comment): AttemptMarker | undefined {
  if (!isByUser(comment) || !comment.body.startsWith("Kiki: ")) return undefined;
  const [, kind, number] =
    /\n`kiki:(nudge|probe|retry|handover|reassign|reply):(\d{1,6})`$/.exec(comment.body) ?? [];
  return kind ? { kind: kind as AttemptKind, number: Number(number) } : undefined;
}

/** A line of the issue's `kiki` document. */
export interface Note {
  kind: "escalated" | "warned" | "reset" | "reply";
  ref: string;
  at: Date;
}

export function notesIn(body: string): Note[] {
  return body.split("\n").flatMap((line) => {
    const [, time = "", kind, ref = ""] =
      /^[-*] (\S{24}) .*`kiki:(escalated|warned|reset|reply):([\w.-]+)`\s*$/.exec(line) ?? [];
    const at = new Date(time);
    return kind && !Number.isNaN(at.getTime()) ? [{ kind: kind as Note["kind"], ref, at }] : [];
  });
}

/**
 * Adds a line in place of any with the same marker, so a repeat adds nothing. Returns false if Paperclip
 * refuses, as it does for a locked document.
 */
export async function writeNote(
  ctx: CompanyContext,
  issueId: string,
  note: Note,
  text: string,
): Promise<boolean> {
  const base = await findDocument(ctx.paperclip, issueId, NOTES_KEY);
  const others = (base?.body ?? INTRODUCTION)
    .split("\n")
    .filter((line) => !notesIn(line).some(({ kind, ref }) => kind === note.kind && ref === note.ref));
  const body = [...others, `- ${note.at.toISOString()} ${text} \`kiki:${note.kind}:${note.ref}\``].join("\n");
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
