import type { Refusal } from "./dialect.ts";
import type { Mind } from "./server.ts";

const VARIABLES = { issueId: "TASK_ID", companyId: "COMPANY_ID", agentId: "AGENT_ID" };

/** A command that calls Paperclip as the running agent. `{issueId}`, `{companyId}` and `{agentId}` are filled in. */
export function callPaperclip(method: string, path: string, body: unknown): string {
  const quoted = (text: string) =>
    `'${text.replaceAll("'", "'\\''")}'`.replace(
      /\{(issueId|companyId|agentId)\}/g,
      (_, name: keyof typeof VARIABLES) => `'"$PAPERCLIP_${VARIABLES[name]}"'`,
    );
  return [
    `curl -sS --fail -o /dev/null -X ${method} "$PAPERCLIP_API_URL"${quoted(`/api${path}`)}`,
    `-H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID"`,
    `-H "Content-Type: application/json" -d ${quoted(JSON.stringify(body))}`,
  ].join(" ");
}

/** Runs one command for each prompt, and then ends its turn. */
export function runs(command: string, lastWords: string): Mind {
  return ({ kind }) =>
    kind === "prompt"
      ? { thought: "I should start with the shell.", words: "I will see to it now.", command }
      : { words: lastWords };
}

export const finishes: Mind = runs(
  callPaperclip("PATCH", "/issues/{issueId}", { status: "done", comment: "Finished." }),
  "The work is finished, and the issue is closed.",
);

export const idles: Mind = () => ({ words: "I have nothing to add." });

export const LAST_WORDS = "The VAT rate for DE is null, so I am checking the ledger.";

/** Speaks and runs a command, and then never answers again. */
export const hangs: Mind = ({ kind }) =>
  kind === "prompt"
    ? { thought: "Perhaps the table is stale.", words: LAST_WORDS, command: "echo 41 rows" }
    : "silence";

export function refuses(refusal: Refusal, resetsAt?: Date): Mind {
  return () => ({ refusal, resetsAt });
}

/** Plays `before` until the words are in what the model is sent, and finishes then. */
export function finishesOnceTold(words: string, before: Mind = idles): Mind {
  return (question) => (question.all.includes(words) ? finishes : before)(question);
}
