import { UserError } from "../base/errors.ts";
import type { Company, Named } from "../config/company.ts";
import { pickNamed } from "../config/pick-named.ts";
import type { SettingPath } from "../config/setting-error.ts";
import { joinedChannels, pickChannel } from "../slack/channels.ts";
import type { Slack } from "../slack/client.ts";
import { findRosterEntry, Roster, type RosterEntry } from "../slack/roster.ts";
import { type CompanyEntry, forSetting } from "./company-entry.ts";
import type { Directory } from "./directory.ts";

/** Looks up every name in a company's settings. */
export async function resolveCompany(
  entry: CompanyEntry,
  directory: Directory,
  slack: Slack,
): Promise<{ company: Company; roster: Roster }> {
  const { settings } = entry;

  function each<T>(
    path: SettingPath,
    names: string[],
    lookUp: (name: string) => T | Promise<T>,
  ): Promise<T[]> {
    return Promise.all(names.map((name, index) => forSetting(entry, [...path, index], () => lookUp(name))));
  }
  function find(noun: "agent" | "project", typed: string): Named {
    const { id, name } = pickNamed(noun, typed, directory[`${noun}s`]);
    return { id, name };
  }
  function findPeople(key: "leads" | "approvers"): Promise<RosterEntry[]> {
    return each([key], settings[key], (typed) => findRosterEntry(slack.people, typed));
  }
  const agentId = (typed: string): string => find("agent", typed).id;

  const joined = await forSetting(entry, ["channel"], () => joinedChannels(slack.api));
  const channel = await forSetting(entry, ["channel"], () => pickChannel(settings.channel, joined));
  const leads = await findPeople("leads");
  const approvers = await findPeople("approvers");
  const roster = new Roster(slack.people, channel.id, {
    leads,
    approvers: approvers.length > 0 ? approvers : leads,
  });
  const [firstLead] = await Promise.all((await roster.leads()).map(slack.people.get));

  const maintenance: Company["maintenance"] = [];
  for (const [index, review] of settings.maintenance.entries()) {
    const agent = await forSetting(entry, ["maintenance", index, "agent"], () => find("agent", review.agent));
    const project = await forSetting(entry, ["maintenance", index, "project"], () => {
      const found = find("project", review.project);
      if (!maintenance.some((earlier) => earlier.project.id === found.id)) return found;
      throw new UserError(`"${review.project}" is listed twice. Keep one entry for each project.`);
    });
    maintenance.push({ ...review, project, agent });
  }

  const { from, ...proposals } = settings.proposals;
  const fromAgentIds = from
    ? await each(["proposals", "from"], from, agentId)
    : maintenance.map(({ agent }) => agent.id);

  let signals: Company["signals"] = false;
  if (settings.signals) {
    // With several companies, a default would give each what was said about the others.
    const { channels = entry.isOnlyCompany ? undefined : [], reader, ...timing } = settings.signals;
    const channelIds =
      channels && (await each(["signals", "channels"], channels, (typed) => pickChannel(typed, joined).id));
    signals = { ...timing, channelIds };
    if (reader) signals.reader = await forSetting(entry, ["signals", "reader"], () => find("agent", reader));
  }

  const company: Company = {
    id: directory.id,
    name: directory.name,
    issuePrefix: directory.issuePrefix,
    channelId: channel.id,
    timezone: settings.timezone ?? firstLead?.timezone ?? "UTC",
    quietHours: settings.quietHours,
    digest: settings.digest,
    notices: settings.notices,
    requests: settings.requests,
    reaper: settings.reaper,
    proposals: { ...proposals, fromAgentIds: [...new Set(fromAgentIds)] },
    maintenance,
    signals,
    directives: {
      externalAgentIds: await each(["directives", "external"], settings.directives.external, agentId),
    },
  };
  return { company, roster };
}
