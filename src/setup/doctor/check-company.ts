import { type CompanyEntry, forSetting, listedTwice } from "../../app/company-entry.ts";
import { readDirectory } from "../../app/directory.ts";
import { KnownNames } from "../../app/known-names.ts";
import { resolveCompany } from "../../app/resolve-company.ts";
import type { Remembered } from "../../app/socket/inspect.ts";
import { UserError } from "../../base/errors.ts";
import { nextSlot } from "../../base/schedule.ts";
import type { Company, Named } from "../../config/company.ts";
import { matchesOf, pickNamed } from "../../config/pick-named.ts";
import type { SettingPath } from "../../config/settings-file.ts";
import { listAgents, unavailability } from "../../paperclip/agents.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { joinedChannels, pickChannel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { findRosterEntry, type Roster } from "../../slack/roster.ts";
import { requireRights } from "../requirements.ts";
import type { SignedIn } from "./check-paperclip.ts";
import { checkReads } from "./check-reads.ts";
import type { Report } from "./report.ts";

/** A start ends at the first wrong name. This goes on, with whichever of the two services answers. */
export async function checkCompanies(
  report: Report,
  entries: CompanyEntry[],
  remembered: Map<string, Remembered> | undefined,
  slack: Slack | undefined,
  signedIn: SignedIn | undefined,
): Promise<void> {
  const seen = new Set<string>();
  for (const entry of entries) {
    const name = entry.settings.company;
    const { companyId, ids } = remembered?.get(name) ?? {};
    const names = new KnownNames(ids);
    if (slack) await checkNamesInSlack(report, entry, names, slack);
    if (!signedIn) continue;
    const { paperclip, access } = signedIn;
    const directory = await report.check(name, async () => {
      const found = await readDirectory(paperclip, entry, companyId);
      if (!seen.has(found.id)) return found;
      throw listedTwice(entry);
    });
    if (!directory) continue;
    seen.add(directory.id);
    warnIfRenamed(report, entry, name, directory);
    await report.check(
      `${name}, rights`,
      () => requireRights(access, directory),
      () => "Kiki may read and write",
    );
    await checkReads(report, paperclip, directory);
    for (const [index, review] of entry.settings.maintenance.entries()) {
      for (const noun of ["agent", "project"] as const) {
        await report.check(`${name}, ${noun}`, () =>
          forSetting(entry, ["maintenance", index, noun], () =>
            findAsAtStart(names.idOf(noun, review[noun]), review[noun], (one) =>
              pickNamed(noun, one, directory[`${noun}s`]),
            ),
          ),
        );
      }
    }
    for (const [index, { project }] of entry.settings.projects.entries()) {
      await report.check(`${name}, project`, () =>
        forSetting(entry, ["projects", index, "project"], () =>
          findAsAtStart(names.idOf("project", project), project, (one) =>
            pickNamed("project", one, directory.projects),
          ),
        ),
      );
    }
    if (!slack) continue;
    await report.check(name, async () => {
      const { company, roster } = await resolveCompany(entry, directory, slack, names);
      for (const error of names.notFound) report.fail(name, error);
      for (const { typed, now } of names.renamed) warnIfRenamed(report, entry, typed, now);
      await checkProjects(report, slack, company, roster);
      await checkSchedules(report, paperclip, company);
    });
  }
}

/** By the id that the name had at the last start, while that exists, and else by the name. */
async function findAsAtStart<T>(
  knownId: string | undefined,
  typed: string,
  find: (nameOrId: string) => T | Promise<T>,
): Promise<T> {
  try {
    if (knownId) return await find(knownId);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  return find(typed);
}

function warnIfRenamed(report: Report, { file, settings }: CompanyEntry, typed: string, now: Named): void {
  if (matchesOf(typed, [now]).length > 0) return;
  report.warn(
    `${settings.company}, names`,
    `"${typed}" now goes by "${now.name}", and Kiki stays with it. Correct ${file}, or a start on an empty database will not find it. Its id is ${now.id}.`,
  );
}

async function checkNamesInSlack(
  report: Report,
  entry: CompanyEntry,
  names: KnownNames,
  slack: Slack,
): Promise<void> {
  const { settings } = entry;
  const checkChannel = (subject: string, path: SettingPath, typed: string): Promise<unknown> =>
    report.check(
      `${settings.company}, ${subject}`,
      () =>
        forSetting(entry, path, async () => {
          const joined = await joinedChannels(slack.api);
          return findAsAtStart(names.idOf("channel", typed), typed, (one) => pickChannel(one, joined));
        }),
      ({ name }) => `Kiki is in #${name}`,
    );
  async function checkPeople(subject: string, path: SettingPath, typedNames: string[]): Promise<void> {
    for (const [index, typed] of typedNames.entries()) {
      await report.check(
        `${settings.company}, ${subject}`,
        async () => {
          const found = await forSetting(entry, [...path, index], () =>
            findAsAtStart(names.idOf("person", typed), typed, (one) => findRosterEntry(slack.people, one)),
          );
          return "userId" in found ? (await slack.people.get(found.userId)).name : typed;
        },
        (who) => who,
      );
    }
  }

  await checkChannel("channel", ["channel"], settings.channel);
  for (const role of ["leads", "approvers", "deputies"] as const)
    await checkPeople(role, [role], settings[role]);
  for (const [index, { project, channel, owners }] of settings.projects.entries()) {
    if (channel) await checkChannel(`channel of ${project}`, ["projects", index, "channel"], channel);
    await checkPeople(`owners of ${project}`, ["projects", index, "owners"], owners);
  }
}

async function checkProjects(report: Report, slack: Slack, company: Company, roster: Roster): Promise<void> {
  for (const { name, channelId, owners, isPrivate, refusal } of (await roster.lineup()).projects ?? []) {
    const subject = `${company.name}, ${name}`;
    if (!channelId || refusal) continue;
    report.ok(
      subject,
      isPrivate
        ? "its channel is private, so its issues are too"
        : "its channel is public, so all who may read the company may read it",
    );
    const members = await slack.people.inChannel(channelId);
    for (const userId of owners.filter((id) => !members.has(id)))
      report.warn(
        subject,
        `${(await slack.people.get(userId)).name} owns it, but is not in its channel, where its cards are. Add them.`,
      );
  }
}

async function checkSchedules(report: Report, paperclip: Paperclip, company: Company): Promise<void> {
  const subject = `${company.name}, schedule`;
  const timeZone = company.timezone;
  const agents = await listAgents(paperclip, company.id);
  for (const { project, agent, schedule } of company.maintenance) {
    const next = nextSlot(schedule, timeZone, new Date());
    const when = next.toLocaleString("en-GB", { timeZone, dateStyle: "full", timeStyle: "short" });
    report.ok(subject, `${agent.name} next reviews ${project.name} on ${when} (${timeZone})`);
    const po = agents.find(({ id }) => id === agent.id);
    const why = po && unavailability(po);
    if (why)
      report.warn(
        subject,
        `${agent.name} cannot run (${why.replace("_", " ")}). Put that right in Paperclip.`,
      );
  }
  if (company.proposals.fromAgentIds.length === 0) {
    report.warn(
      subject,
      'no agent\'s proposals get cards. Name a PO under "maintenance" or "proposals.from".',
    );
  }
}
