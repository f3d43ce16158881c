import type { CompanyContext } from "../context.ts";
import { listAgents } from "../paperclip/agents.ts";
import { listProjects } from "../paperclip/companies.ts";
import { listUsers, type PaperclipUser, readKeyOwner } from "../paperclip/users.ts";
import type { Person } from "../slack/people.ts";
import { type AgentRequest, type IssueRef, issueRef } from "./request.ts";

/** The only user of a Paperclip without sign-in. It is no person. */
const LOCAL_BOARD = "local-board";

/** Who is who in Paperclip. Each list is read when it is first needed, so make a new one for each turn. */
export class Names {
  private agents?: Promise<Map<string, string>>;
  private projects?: ReturnType<typeof listProjects>;
  private users?: Promise<PaperclipUser[]>;
  private owner?: Promise<PaperclipUser>;
  private readonly members = new Map<string, Promise<Person | undefined>>();

  constructor(private readonly ctx: CompanyContext) {}

  async ofAgents(): Promise<(agentId: string) => string | undefined> {
    this.agents ??= listAgents(this.ctx.paperclip, this.ctx.company.id).then(
      (agents) => new Map(agents.map(({ id, name }) => [id, name])),
    );
    const names = await this.agents;
    return (agentId) => names.get(agentId);
  }

  /** Undefined too for an agent that has been terminated. */
  async agent(id: string | null | undefined): Promise<AgentRequest["agent"]> {
    const name = id && (await this.ofAgents())(id);
    return name ? { id, name } : undefined;
  }

  /** An issue with the name of its project. */
  async issue(issue: IssueRef & { projectId: string | null }): Promise<IssueRef> {
    if (!issue.projectId) return issueRef(issue);
    // A request without its project is better than none.
    this.projects ??= listProjects(this.ctx.paperclip, this.ctx.company.id).catch(() => []);
    return {
      ...issueRef(issue),
      project: (await this.projects).find(({ id }) => id === issue.projectId)?.name,
    };
  }

  keyOwner(): Promise<PaperclipUser> {
    this.owner ??= readKeyOwner(this.ctx.paperclip);
    return this.owner;
  }

  async user(id: string | null): Promise<string> {
    return (id !== LOCAL_BOARD && (await this.findUser(id))?.name) || "someone";
  }

  /** The full member of Slack who has that user's email. */
  async addressee(userId: string | null): Promise<AgentRequest["addressee"]> {
    if (!userId || userId === LOCAL_BOARD) return undefined;
    const user = await this.findUser(userId);
    const email = user?.email?.toLowerCase();
    if (email && !this.members.has(email)) this.members.set(email, this.ctx.slack.people.byEmail(email));
    const person = await this.members.get(email ?? "");
    return {
      name: user?.name ?? user?.email ?? "a user of Paperclip",
      slackId: person?.standing === "member" ? person.id : undefined,
    };
  }

  /** The Slack ids of all whom a request can name. */
  async addressees(): Promise<string[]> {
    this.users ??= listUsers(this.ctx.paperclip, this.ctx.company.id);
    const all = await Promise.all((await this.users).map(({ id }) => this.addressee(id)));
    return all.flatMap((addressee) => addressee?.slackId ?? []);
  }

  private async findUser(id: string | null): Promise<PaperclipUser | undefined> {
    if (!id) return undefined;
    this.users ??= listUsers(this.ctx.paperclip, this.ctx.company.id);
    return (await this.users).find((user) => user.id === id);
  }
}
