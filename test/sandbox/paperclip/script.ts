/**
 * One thing that a scripted agent does, on the issue that its run is for. `{issueId}`, `{companyId}`,
 * `{agentId}` and `{runId}` are filled in, and so is the `{revisionId}` of the run's last document.
 */
export type Step =
  | { do: "checkout" }
  | { do: "comment"; body: string }
  | { do: "status"; status: string; comment?: string }
  /** Files an unassigned `backlog` issue. Other fields go to Paperclip as they are, and may override that. */
  | { do: "propose"; title: string; [field: string]: unknown }
  | { do: "document"; key: string; body: string }
  | { do: "ask"; question: string }
  /** Any route under `/api`. */
  | { do: "call"; method: string; path: string; body?: unknown }
  /** Takes this run's steps from a test's own server, which gets the run's record. */
  | { do: "consult"; url: string }
  | { do: "print"; text: string }
  | { do: "sleep"; ms: number }
  | { do: "crash"; text?: string }
  /** Ends the run with this error as the provider reports it, or under ACP with this category. Not for `process`. */
  | { do: "fail"; text: string }
  | { do: "hang" }
  | { do: "print-forever" };

type Plan = { normally: Step[]; firstRun?: Step[]; whenNudged?: Step[] };

const finish: Step[] = [{ do: "checkout" }, { do: "status", status: "done", comment: "Finished." }];

export const loginExpired: Step = {
  do: "fail",
  text: 'API Error: 401 {"type":"error","error":{"type":"authentication_error","message":"OAuth token has expired."}} · Please run /login',
};

/** Paperclip reads the time of the reset from these words, to the minute. */
export function quotaSpent(resetsAt: Date): Step {
  const time = resetsAt.toLocaleTimeString("en-US", { timeZone: "UTC", timeStyle: "short" });
  return {
    do: "fail",
    text: `You've hit your session limit · resets ${time.replace(/\s/, "").toLowerCase()} (UTC)`,
  };
}

export function delegate(title: string, assigneeAgentId: string | null): Step {
  return {
    do: "propose",
    title,
    status: "todo",
    parentId: "{issueId}",
    assigneeAgentId,
    allowDuplicate: true,
  };
}

export function handOver(assigneeAgentId: string, comment = "Over to you."): Step {
  return {
    do: "call",
    method: "PATCH",
    path: "/issues/{issueId}",
    body: { assigneeAgentId, status: "todo", comment },
  };
}

const behaviours = {
  finish: { normally: finish },
  idle: { normally: [] },
  crash: { normally: [{ do: "crash" }] },
  hang: { normally: [{ do: "hang" }] },
  "print-forever": { normally: [{ do: "print-forever" }] },
  "login-expired": { normally: [loginExpired] },
  release: {
    normally: [
      { do: "checkout" },
      { do: "call", method: "POST", path: "/issues/{issueId}/release", body: {} },
    ],
  },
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
