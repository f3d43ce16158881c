/** One thing that a scripted agent does, on the issue that its run is for. */
export type Step =
  | { do: "checkout" }
  | { do: "comment"; body: string }
  | { do: "status"; status: string; comment?: string }
  /** Files an unassigned `backlog` issue. Other fields go to Paperclip as they are, and may override that. */
  | { do: "propose"; title: string; [field: string]: unknown }
  | { do: "document"; key: string; body: string }
  | { do: "ask"; question: string }
  /** Any route under `/api`. `{issueId}`, `{companyId}`, `{agentId}` and `{runId}` are filled in. */
  | { do: "call"; method: string; path: string; body?: unknown }
  | { do: "print"; text: string }
  | { do: "sleep"; ms: number }
  | { do: "crash" }
  | { do: "hang" }
  | { do: "print-forever" };

type Plan = { normally: Step[]; firstRun?: Step[]; whenNudged?: Step[] };

const finish: Step[] = [{ do: "checkout" }, { do: "status", status: "done", comment: "Finished." }];

const behaviours = {
  finish: { normally: finish },
  idle: { normally: [] },
  crash: { normally: [{ do: "crash" }] },
  hang: { normally: [{ do: "hang" }] },
  "print-forever": { normally: [{ do: "print-forever" }] },
  "reply-ok": { normally: [], whenNudged: [{ do: "comment", body: "OK" }] },
  "comment-only": { normally: [{ do: "comment", body: "Still working on it." }] },
  "idle-until-nudged": { normally: [], whenNudged: finish },
} satisfies Record<string, Plan>;

type Steps = keyof typeof behaviours | Step[];

/**
 * Paperclip follows a run that leaves its issue open with runs of its own, which repeat `normally`.
 * `firstRun` is for the agent's first run on each issue. A run is nudged if it is the first to find
 * a comment that starts with "Kiki".
 */
export type Script = Steps | { normally?: Steps; firstRun?: Steps; whenNudged?: Steps };

export function planFor(script: Script): Plan {
  if (typeof script === "string") return behaviours[script];
  if (Array.isArray(script)) return { normally: script };
  const usual = planFor(script.normally ?? "idle");
  const nudged = script.whenNudged && planFor(script.whenNudged);
  return {
    normally: usual.normally,
    firstRun: script.firstRun && planFor(script.firstRun).normally,
    whenNudged: nudged?.whenNudged ?? nudged?.normally ?? usual.whenNudged,
  };
}
