import { type CompanyEntry, forSetting, listedTwice } from "../../app/company-entry.ts";
import { readDirectory } from "../../app/directory.ts";
import { resolveCompany } from "../../app/resolve-company.ts";
import { nextSlot } from "../../base/schedule.ts";
import type { Company } from "../../config/company.ts";
import { pickNamed } from "../../config/pick-named.ts";
import { listAgents, unavailability } from "../../paperclip/agents.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { joinedChannels, pickChannel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { findRosterEntry } from "../../slack/roster.ts";
import { requireRights } from "../requirements.ts";
import type { SignedIn } from "./check-paperclip.ts";
import type { Report } from "./report.ts";

/** A start ends at the first wrong name. This goes on, with whichever of the two services answers. */
export async function checkCompanies(
  report: Report,
  entries: CompanyEntry[],
  slack: Slack | undefined,
  signedIn: SignedIn | undefined,
): Promise<void> {
  const seen = new Set<string>();
  for (const entry of entries) {
    const name = entry.settings.company;
    if (slack) await checkNamesInSlack(report, entry, slack);
    if (!signedIn) continue;
    const { paperclip, access } = signedIn;
    const directory = await report.check(name, async () => {
      const found = await readDirectory(paperclip, entry);
      if (!seen.has(found.id)) return found;
      throw listedTwice(entry);
    });
    if (!directory) continue;
    seen.add(directory.id);
    await report.check(
      `${name}, rights`,
      () => requireRights(access, directory),
      () => "Kiki may read and write",
    );
    for (const [index, review] of entry.settings.maintenance.entries()) {
      for (const noun of ["agent", "project"] as const) {
        await report.check(`${name}, ${noun}`, () =>
          forSetting(entry, ["maintenance", index, noun], () =>
            pickNamed(noun, review[noun], directory[`${noun}s`]),
          ),
        );
      }
    }
    if (!slack) continue;
    await report.check(name, async () => {
      await checkSchedules(report, paperclip, (await resolveCompany(entry, directory, slack)).company);
    });
  }
}

async function checkNamesInSlack(report: Report, entry: CompanyEntry, slack: Slack): Promise<void> {
  const { settings } = entry;
  await report.check(
    `${settings.company}, channel`,
    () =>
      forSetting(entry, ["channel"], async () =>
        pickChannel(settings.channel, await joinedChannels(slack.api)),
      ),
    ({ name }) => `Kiki is in #${name}`,
  );
  for (const role of ["leads", "approvers", "deputies"] as const) {
    for (const [index, typed] of settings[role].entries()) {
      await report.check(
        `${settings.company}, ${role}`,
        async () => {
          const found = await forSetting(entry, [role, index], () => findRosterEntry(slack.people, typed));
          return "userId" in found ? (await slack.people.get(found.userId)).name : typed;
        },
        (who) => who,
      );
    }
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
