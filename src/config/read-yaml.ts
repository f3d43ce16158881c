import { isScalar, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { errorText, UserError } from "../base/errors.ts";

const UNQUOTED_HASH = /(?:^\s*-\s+|:\s+|[[,]\s*)(#[^\s,\]}]+)/;

/**
 * Every value is read as text, so that an agent named 007 keeps its zeros; the schema finds the numbers.
 * A key left empty is left out, and so takes its default.
 */
export function readYaml(file: string, saved: string): unknown {
  // Text copied from a web page or a chat brings no-break spaces, which look like indentation but are not.
  const text = saved.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: "failsafe", merge: true, lineCounter, prettyErrors: false });
  const lines = text.split("\n");
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  function refuseUnquotedHash(line: number): void {
    const source = lines[line - 1] ?? "";
    const hash = source.trimStart().startsWith("#") ? undefined : UNQUOTED_HASH.exec(source)?.[1];
    if (!hash) return;
    const key = /(\w+):\s*\[?[^:]*#/.exec(source)?.[1];
    throw new UserError(
      `${file}: line ${line}: ${key ? `${key}: ` : ""}YAML reads an unquoted ${hash} as a comment. Put it in quotes: "${hash}".`,
    );
  }

  const [error] = document.errors;
  if (error) {
    if (/^```/m.test(text))
      throw new UserError(`${file}: the \`\`\` lines are Markdown, not YAML. Delete them.`);
    for (let line = 1; line <= lineAt(error.pos[0]); line++) refuseUnquotedHash(line);
    throw new UserError(`${file}: line ${lineAt(error.pos[0])}: ${explain(error)}`);
  }
  const isEmpty = (node: unknown): boolean =>
    node === null || (isScalar(node) && node.type === "PLAIN" && /^(?:|~|null)$/.test(String(node.value)));
  visit(document, {
    Scalar(_, node) {
      if (isEmpty(node) && node.range) refuseUnquotedHash(lineAt(node.range[0]));
    },
  });
  visit(document, { Pair: (_, pair) => (isEmpty(pair.value) ? visit.REMOVE : undefined) });
  try {
    return document.toJS() || {};
  } catch (cause) {
    throw new UserError(`${file}: ${errorText(cause)}. Put a value that starts with * in quotes.`);
  }
}

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "YAML does not allow tabs as indentation. Use spaces.";
  if (code === "BAD_SCALAR_START") return `${message}. Put the value in quotes, such as "@on-call".`;
  if (code === "DUPLICATE_KEY") return "this key is given twice. Keep one.";
  return `this is not valid YAML (${message}). Check its indentation and quotes.`;
}
