import { UserError } from "../base/errors.ts";
import type { Company, Named } from "../config/company.ts";
import { pickNamed } from "../config/pick-named.ts";
import type { SettingPath } from "../config/settings-file.ts";
import { type Channel, joinedChannels, pickChannel } from "../slack/channels.ts";
import type { Slack } from "../slack/client.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { findRosterEntry, Roster, type RosterEntry, type RosterProject } from "../slack/roster.ts";
import { type CompanyEntry, forSetting } from "./company-entry.ts";
import type { Directory } from "./directory.ts";
import { KnownNames, type Resolved } from "./known-names.ts";

/** Looks up every name in a company's settings. What `names` knows, and is gone, is left out or kept by its id. */
export async function resolveCompany(
  entry: CompanyEntry,
  directory: Directory,
  slack: Slack,
  names = new KnownNames(),
): Promise<{ company: Company; roster: Roster }> {
  const { settings } = entry;
  const joined = await forSetting(entry, ["channel"], () => joinedChannels(slack.api));
  const find = new Finder(entry, directory, slack, joined, names);

  const channelId = await find.channel(["channel"], settings.channel);
  const leads = await find.people(["leads"], settings.leads);
  const approvers =
    settings.approvers.length > 0 ? await find.people(["approvers"], settings.approvers) : leads;
  const deputies = await find.people(["deputies"], settings.deputies);
  const projects = await find.projects(channelId);
  const roster = new Roster(slack, channelId, { leads, approvers, deputies }, projects);
  const [firstLead] = await Promise.all((await roster.leads()).slice(0, 1).map(slack.people.get));

  const maintenance: Company["maintenance"] = [];
  const reviewers: Resolved[] = [];
  for (const [index, review] of settings.maintenance.entries()) {
    const reviewer = await find.inPaperclip("agent", ["maintenance", index, "agent"], review.agent);
    const projectPath = ["maintenance", index, "project"];
    const project = (await find.inPaperclip("project", projectPath, review.project)).found;
    await forSetting(entry, projectPath, () => {
      if (maintenance.some((earlier) => earlier.project.id === project?.id))
        throw projectListedTwice(review.project);
    });
    reviewers.push(reviewer);
    if (project && reviewer.found) maintenance.push({ ...review, project, agent: reviewer.found });
  }

  // What an agent proposed before it was terminated still wants a decision.
  const { from, ...proposals } = settings.proposals;
  const fromAgentIds = from ? await find.agentIds(["proposals", "from"], from) : idsOf(reviewers);

  let signals: Company["signals"] = false;
  if (settings.signals) {
    // With several companies, a default would give each what was said about the others.
    const { channels = entry.isOnlyCompany ? undefined : [], reader, ...timing } = settings.signals;
    signals = { ...timing, channelIds: channels && (await find.signalChannelIds(channels)) };
    if (reader) signals.reader = (await find.inPaperclip("agent", ["signals", "reader"], reader)).found;
  }

  const company: Company = {
    id: directory.id,
    name: directory.name,
    nameInSettings: settings.company,
    isOnlyOne: entry.isOnlyCompany,
    issuePrefix: directory.issuePrefix,
    channelId,
    projects: projects.map(({ owners: _, ...project }) => project),
    timezone: settings.timezone ?? firstLead?.timezone ?? "UTC",
    quietHours: settings.quietHours,
    digest: settings.digest,
    notices: settings.notices,
    requests: settings.requests,
    reaper: settings.reaper,
    spend: settings.spend,
    proposals: { ...proposals, fromAgentIds },
    maintenance,
    signals,
    directives: {
      externalAgentIds: await find.agentIds(["directives", "external"], settings.directives.external),
    },
  };
  return { company, roster };
}

function projectListedTwice(typed: string): UserError {
  return new UserError(`"${typed}" is listed twice. Keep one entry for each project.`);
}

function idsOf(resolved: Resolved[]): string[] {
  return [...new Set(resolved.flatMap(({ id }) => id ?? []))];
}

/** Slack's ids of people begin with U or W. */
function isGroupId(id: string): boolean {
  return id.startsWith("S");
}

/** How each kind of name is found: by name, and by id. */
class Finder {
  constructor(
    private readonly entry: CompanyEntry,
    private readonly directory: Directory,
    private readonly slack: Slack,
    private readonly joined: Channel[],
    private readonly names: KnownNames,
  ) {}

  /** One that is gone from Paperclip keeps its id, so that what is left of it stays private. */
  async projects(companyChannelId: string): Promise<RosterProject[]> {
    const projects: RosterProject[] = [];
    for (const [index, { project, channel, owners }] of this.entry.settings.projects.entries()) {
      const at = (setting: string): SettingPath => ["projects", index, setting];
      const { id, found } = await this.inPaperclip("project", at("project"), project);
      await forSetting(this.entry, at("project"), () => {
        if (projects.some((earlier) => earlier.id === id)) throw projectListedTwice(project);
      });
      const channelId = channel && (await this.channel(at("channel"), channel));
      if (!id) continue;
      projects.push({
        id,
        name: found?.name ?? project,
        channelId: channelId === companyChannelId ? undefined : channelId,
        owners: await this.people(at("owners"), owners),
      });
    }
    return projects;
  }

  async channel(path: SettingPath, typed: string): Promise<string> {
    const { id } = await this.joinedChannel("channel", path, typed);
    // A channel that once worked always has its id.
    return id as string;
  }

  async signalChannelIds(typedNames: string[]): Promise<string[]> {
    const channels = typedNames.map((typed, index) =>
      this.joinedChannel("channel to learn from", ["signals", "channels", index], typed),
    );
    return idsOf(await Promise.all(channels));
  }

  async people(path: SettingPath, typedNames: string[]): Promise<RosterEntry[]> {
    const { people } = this.slack;
    const found = typedNames.map((typed, index) =>
      this.names.resolve({
        kind: "person",
        typed,
        byName: async () => {
          const one = await forSetting(this.entry, [...path, index], () => findRosterEntry(people, typed));
          return { id: "userId" in one ? one.userId : one.groupId, name: typed };
        },
        byId: (id) => this.personOrGroup(id),
      }),
    );
    return (await Promise.all(found)).flatMap(({ id }, index): RosterEntry[] => {
      if (!id) return [];
      return [isGroupId(id) ? { groupId: id, name: typedNames[index] } : { userId: id }];
    });
  }

  inPaperclip(noun: "agent" | "project", path: SettingPath, typed: string): Promise<Resolved> {
    const all = this.directory[`${noun}s`];
    const bare = ({ id, name }: Named): Named => ({ id, name });
    return this.names.resolve({
      kind: noun,
      typed,
      byName: () => forSetting(this.entry, path, () => bare(pickNamed(noun, typed, all))),
      byId: (id) => all.map(bare).find((one) => one.id === id),
    });
  }

  async agentIds(path: SettingPath, typedNames: string[]): Promise<string[]> {
    return idsOf(
      await Promise.all(typedNames.map((typed, index) => this.inPaperclip("agent", [...path, index], typed))),
    );
  }

  private joinedChannel(
    kind: "channel" | "channel to learn from",
    path: SettingPath,
    typed: string,
  ): Promise<Resolved> {
    return this.names.resolve({
      kind,
      typed,
      byName: () => forSetting(this.entry, path, () => pickChannel(typed, this.joined)),
      byId: (id) => this.joined.find((channel) => channel.id === id),
    });
  }

  private async personOrGroup(id: string): Promise<Named | undefined> {
    const { people } = this.slack;
    if (isGroupId(id)) {
      const groups = await people.groups().catch((error) => {
        if (isSlackRefusal(error)) return [];
        throw error;
      });
      return groups.find((group) => group.id === id);
    }
    const person = await people.get(id);
    return person.standing === "member" ? person : undefined;
  }
}
