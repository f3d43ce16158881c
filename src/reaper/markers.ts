import type { AttemptKind } from "../../db/schema/reaper.ts";
import type { Comment } from "../paperclip/comments.ts";
import { isByUser } from "../paperclip/comments.ts";

// Kiki's key writes as a real user, so Kiki knows its own words by these. They outlive its database.

export const NOTES_KEY = "kiki";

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
    /\n`kiki:(nudge|probe|retry|handover|reassign):(\d{1,6})`$/.exec(comment.body) ?? [];
  return kind ? { kind: kind as AttemptKind, number: Number(number) } : undefined;
}

export interface Note {
  kind: "escalated" | "warned" | "reset";
  ref: string;
  at: Date;
}

export function noteLine({ kind, ref, at }: Note, text: string): string {
  return `- ${at.toISOString()} ${text} \`kiki:${kind}:${ref}\``;
}

export function notesIn(body: string): Note[] {
  return body.split("\n").flatMap((line) => {
    const [, time = "", kind, ref = ""] =
      /^[-*] (\S{24}) .*`kiki:(escalated|warned|reset):([\w.-]+)`\s*$/.exec(line) ?? [];
    const at = new Date(time);
    return kind && !Number.isNaN(at.getTime()) ? [{ kind: kind as Note["kind"], ref, at }] : [];
  });
}
