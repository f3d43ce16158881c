import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Paperclip } from "../../src/paperclip/client.ts";
import { PaperclipError } from "../../src/paperclip/error.ts";
import type { Json } from "../sandbox/paperclip/request.ts";

type Row = Record<string, Json>;

export type ModelFault = "not_sent" | "never_arrived" | "lost_reply" | "refused";

/** What a run does when a comment of Kiki's starts it. */
export type Answer = "nothing" | "ok" | "document" | "finish" | "fail";

/**
 * Paperclip in memory and on the test's clock, for timelines too long or too many for the real one.
 * It answers as that was seen to; the end-to-end tests hold Kiki to the real thing.
 */
export class ModelPaperclip extends Paperclip {
  readonly agents: Json[] = [];
  readonly issues: Json[] = [];
  readonly requests: { method: string; path: string; rows: number }[] = [];
  /** Each write, with the status that Kiki had last read for its issue. */
  readonly writes: { path: string; body: Row; readAs?: string }[] = [];
  readonly feed: Json[] = [];
  readonly routines: Json[] = [];
  down = false;
  readFails: (path: string) => boolean = () => false;
  nextFault: () => ModelFault | undefined = () => undefined;
  private readonly lastRead = new Map<string, string>();

  constructor(
    log: Paperclip["log"],
    private readonly companyId: string,
    /** Moves on by a millisecond with each call, so that no two events tie. */
    private readonly tick: () => Date,
  ) {
    super({ url: "http://paperclip.test", log });
  }

  addAgent(fields: Row = {}): Row {
    const agent = {
      id: randomUUID(),
      name: `Agent ${this.agents.length + 1}`,
      role: "engineer",
      status: "idle",
      adapterType: "process",
      answer: "nothing",
      ...fields,
    };
    this.agents.push(agent);
    return agent;
  }

  addIssue(agent: Row, { age = 0, ...fields }: Row = {}): Row {
    const at = new Date(Number(this.tick()) - age);
    const number = this.issues.length + 1;
    const issue = {
      ...{
        id: `issue-${String(number).padStart(5, "0")}`,
        companyId: this.companyId,
        identifier: `ACM-${number}`,
        title: `Task ${number}`,
      },
      ...{
        status: "in_progress",
        priority: "medium",
        assigneeAgentId: agent.id,
        createdAt: at,
        updatedAt: at,
      },
      ...{ comments: [], activity: [], runs: [], interactions: [], approvals: [], blockers: [] },
      ...fields,
    } as Row;
    issue.activity.push({
      id: randomUUID(),
      action: "issue.created",
      actorType: "user",
      actorId: "board",
      details: { status: issue.status },
      createdAt: at,
    });
    this.issues.push(issue);
    return issue;
  }

  record(issue: Row, action: string, details: Row, runId?: string): void {
    const actor = { actorType: runId ? "agent" : "user", actorId: "board", runId };
    issue.activity.push({
      id: randomUUID(),
      action: `issue.${action}`,
      ...actor,
      details,
      createdAt: this.tick(),
    });
  }

  edit(issue: Row, fields: Row, { runId, source }: Row = {}): Row {
    const changed = Object.keys(fields).filter(
      (key) => fields[key] !== undefined && fields[key] !== issue[key],
    );
    const _previous = Object.fromEntries(changed.map((key) => [key, issue[key] ?? null]));
    for (const key of changed) issue[key] = fields[key];
    issue.updatedAt = this.tick();
    this.record(issue, "updated", { ...fields, source, _previous }, runId);
    return Object.fromEntries(changed.map((key) => [key, { from: _previous[key], to: issue[key] }]));
  }

  comment(issue: Row, body: string, runId?: string): Row {
    const author = runId
      ? { authorAgentId: issue.assigneeAgentId, createdByRunId: runId }
      : { authorUserId: "board" };
    const comment = { id: randomUUID(), body, ...author, createdAt: this.tick() };
    issue.comments.push(comment);
    issue.updatedAt = comment.createdAt;
    this.record(issue, "comment_added", { commentId: comment.id }, runId);
    return comment;
  }

  run(issue: Row, answer: Answer, fields: Row = {}): Row {
    const at = this.tick();
    const runId = randomUUID();
    if (answer === "ok") this.comment(issue, "OK", runId);
    if (answer === "document") this.record(issue, "document_created", { key: "plan" }, runId);
    if (answer === "finish") this.edit(issue, { status: "done" }, { runId });
    issue.updatedAt = this.tick();
    const times = { createdAt: at, startedAt: at, finishedAt: issue.updatedAt };
    const run = {
      runId,
      agentId: issue.assigneeAgentId,
      contextIssueId: issue.id,
      status: "succeeded",
      invocationSource: "automation",
      usageJson: { costUsd: 0.5 },
      ...times,
      ...(answer === "fail" && {
        status: "failed",
        errorCode: "adapter_failed",
        error: "Exited with code 1",
      }),
      ...(answer === "fail" && this.agents.find(({ id }) => id === issue.assigneeAgentId)?.failure),
      ...fields,
    };
    issue.runs.push(run);
    return run;
  }

  override getCached: Paperclip["getCached"] = (path, schema, query) => this.get(path, schema, query);

  override get: Paperclip["get"] = async (path, schema, query = {}) => {
    // The embedded database never yields, so without this two sweeps would run one after the other.
    await nextTurn();
    if (this.down) throw new PaperclipError(`GET ${path}`, "connection refused", "not_sent");
    if (this.readFails(path)) throw new PaperclipError(`GET ${path}`, "server error", "unknown", 500);
    const found = this.answerRead(path, query);
    this.requests.push({ method: "GET", path, rows: path.endsWith("/issues") ? found?.length : 0 });
    if (!found) throw new PaperclipError(`GET ${path}`, "not found", "refused", 404);
    return schema.parse(JSON.parse(JSON.stringify(found)));
  };

  override send: Paperclip["send"] = async (method, path, body, schema) => {
    await nextTurn();
    const fault = this.down ? "not_sent" : this.nextFault();
    const fail = (outcome: PaperclipError["outcome"]) =>
      new PaperclipError(`${method} ${path}`, `${fault}`, outcome);
    this.requests.push({ method, path, rows: 0 });
    if (fault === "not_sent" || fault === "refused") throw fail(fault);
    if (fault === "never_arrived") throw fail("unknown");
    const issueId = (body as Row).payload?.issueId ?? path.split("/")[2];
    this.writes.push({ path, body: body as Row, readAs: this.lastRead.get(issueId) });
    const reply = this.answerWrite(path, this.issues.find(({ id }) => id === issueId) as Row, body as Row);
    if (fault === "lost_reply") throw fail("unknown");
    return schema.parse(JSON.parse(JSON.stringify(reply)));
  };

  private answerRead(path: string, query: Row): Row | undefined {
    const [, kind, id, part] = path.split("/");
    if (kind === "agents") return this.agents.find((agent) => agent.id === id);
    if (kind === "heartbeat-runs")
      return part
        ? undefined
        : this.issues.flatMap(({ runs }): Row[] => runs).find(({ runId }) => runId === id);
    if (kind === "companies") return this.answerCompany(part, query);
    const issue = this.issues.find((candidate) => candidate.id === id || candidate.identifier === id);
    if (issue && !part) this.lastRead.set(issue.id, issue.status);
    if (!issue || !part) return issue && this.rowOf(issue);
    return part === "documents" ? issue.notes : issue[part]?.toReversed();
  }

  private answerCompany(
    part: string | undefined,
    { status, updatedSince, parentId, afterId = "", offset = 0, limit }: Row,
  ): Row {
    if (part === "agents") return this.agents.filter((agent) => agent.status !== "terminated");
    if (part === "routines") return this.routines;
    if (part === "projects") return [];
    if (part === "attention") return { items: this.feed };
    if (part === "live-runs")
      return this.issues.flatMap(({ runs }): Row[] =>
        runs.filter((run: Row) => !run.finishedAt).map((run: Row) => ({ ...run, id: run.runId })),
      );
    if (!part) return { id: this.companyId, name: "Acme", issuePrefix: "ACM", status: "active" };
    return this.issues
      .filter(
        (issue) =>
          !issue.hiddenAt && issue.id > afterId && (!status || status.split(",").includes(issue.status)),
      )
      .filter(
        (issue) =>
          (!updatedSince || issue.updatedAt > new Date(updatedSince)) &&
          (!parentId || issue.parentId === parentId),
      )
      .slice(offset, offset + limit)
      .map((issue) => this.rowOf(issue));
  }

  private rowOf({ blockers, comments, activity, runs, ...row }: Row): Row {
    const blockedBy = blockers.map(({ id, identifier, title, status }: Row) => ({
      id,
      identifier,
      title,
      status,
    }));
    return { ...row, blockedBy };
  }

  private answerWrite(path: string, issue: Row, { comment, status, assigneeAgentId, body }: Row): Row {
    if (path.endsWith("/reset-session")) return {};
    const answer = () => this.agents.find(({ id }) => id === issue.assigneeAgentId)?.answer;
    if (path.endsWith("/wakeup"))
      return { id: this.run(issue, answer(), { invocationSource: "on_demand" }).runId };
    if (path.includes("/documents/")) {
      issue.notes = { body, latestRevisionId: randomUUID() };
      this.record(issue, "document_updated", { key: "kiki" });
      return issue.notes;
    }
    const reopened = comment && ["blocked", "done", "cancelled"].includes(issue.status) ? "todo" : undefined;
    const changes = this.edit(
      issue,
      { status: status ?? reopened, assigneeAgentId },
      { source: comment && "comment" },
    );
    const reply = { ...this.rowOf(issue), changes };
    if (comment) {
      const wakeCommentId = this.comment(issue, comment).id;
      this.run(issue, answer(), { wakeCommentId });
    }
    return reply;
  }
}
