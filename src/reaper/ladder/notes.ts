import type { CompanyContext } from "../../context.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { findDocument, putDocument } from "../../paperclip/issue-documents.ts";
import { NOTES_KEY, type Note, noteLine, notesIn } from "../markers.ts";

const INTRODUCTION =
  "Kiki watches this issue for stalls. It writes here because a comment would start a run.\n";

/**
 * Adds a line to the issue's `kiki` document, in place of any with the same marker, so a repeat
 * adds nothing. Returns false if Paperclip refuses, as it does for a locked document.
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
  const body = [...others, noteLine(note, text)].join("\n");
  try {
    await putDocument(ctx.paperclip, issueId, { key: NOTES_KEY, title: "Kiki's notes", body, base });
    return true;
  } catch (err) {
    if (!(err instanceof PaperclipError) || err.outcome !== "refused") throw err;
    ctx.log.warn({ err, issueId }, "Paperclip refused a note");
    return false;
  }
}
