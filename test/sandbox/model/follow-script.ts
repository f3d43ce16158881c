import { planFor, type Script, type Step } from "../paperclip/script.ts";
import { callPaperclip, idles, runs } from "./minds.ts";
import type { Mind } from "./server.ts";

/** Has a real program take a scripted agent's steps, through its shell. For an agent with one issue. */
export function follows(script: Script): Mind {
  const { normally, firstRun, whenNudged } = planFor(script);
  let prompts = 0;
  let lastNudge = 0;
  let mind = idles;
  return (question) => {
    if (question.kind === "prompt") {
      const nudge = Math.max(
        0,
        ...[...question.news.matchAll(/kiki:nudge:(\d+)/g)].map(([, n]) => Number(n)),
      );
      const steps = (nudge > lastNudge && whenNudged) || (prompts === 0 && firstRun) || normally;
      prompts += 1;
      lastNudge = Math.max(lastNudge, nudge);
      mind = steps.length > 0 ? runs(steps.map(commandFor).join(" && "), "That is all for now.") : idles;
    }
    return mind(question);
  };
}

function commandFor(step: Step): string {
  const { do: action, ...fields } = step;
  switch (step.do) {
    case "checkout":
      return callPaperclip("POST", "/issues/{issueId}/checkout", {
        agentId: "{agentId}",
        expectedStatuses: ["todo", "in_progress", "blocked"],
      });
    case "comment":
      return callPaperclip("POST", "/issues/{issueId}/comments", fields);
    case "status":
      return callPaperclip("PATCH", "/issues/{issueId}", fields);
    case "propose":
      return callPaperclip("POST", "/companies/{companyId}/issues", { status: "backlog", ...fields });
    case "document":
      return callPaperclip("PUT", `/issues/{issueId}/documents/${step.key}`, {
        title: step.key,
        format: "markdown",
        body: step.body,
      });
    case "call":
      return callPaperclip(step.method, step.path, step.body);
    default:
      throw new Error(`A real program cannot take the step "${action}"`);
  }
}
