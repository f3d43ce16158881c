// The agent's side of the Agent Client Protocol, as much as one turn of a scripted agent needs.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";

function send(message) {
  console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
}

/** Answers Paperclip until it sends a prompt. The process lives until Paperclip closes its input. */
export function awaitTurn() {
  const results = {
    initialize: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
    "session/new": { sessionId: randomUUID() },
  };
  return new Promise((resolve) => {
    const lines = createInterface({ input: process.stdin }).on("close", () => process.exit());
    lines.on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      if (method === "session/prompt") resolve(turnOf(id, params));
      else if (id !== undefined) send({ id, result: results[method] ?? {} });
    });
  });
}

function turnOf(id, { sessionId, prompt }) {
  return {
    prompt: prompt.map(({ text }) => text).join("\n"),
    say(text) {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      send({ method: "session/update", params: { sessionId, update } });
    },
    /** With a category, the turn has failed, and this is how the real programs say so. */
    end(category) {
      const air = { version: 1, sessionFailure: { severity: "error", category } };
      send({ id, result: { stopReason: "end_turn", _meta: category && { jetbrains: { air } } } });
    },
  };
}
