import { oneLine } from "../../base/text.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { listProjects } from "../../paperclip/companies.ts";
import type { Channel } from "../../slack/channels.ts";
import type { Slack } from "../../slack/client.ts";
import { settingFor } from "./choose-in-paperclip.ts";
import { type Lead, pickChannelFor, pickPeople } from "./choose-in-slack.ts";
import { canAsk, confirm } from "./dialogue.ts";

/** As it goes into the settings. */
export interface ProjectAnswers {
  project: string;
  channel?: string;
  owners: Lead[];
}

const INSTEAD = '"projects" in the settings';

/** Only on a terminal. A team that wants one channel answers one question. */
export async function chooseProjectHomes(
  slack: Slack,
  paperclip: Paperclip,
  companyId: string,
  home: Channel,
): Promise<ProjectAnswers[]> {
  if (!canAsk()) return [];
  const all = await listProjects(paperclip, companyId);
  const live = all.filter(({ archivedAt }) => !archivedAt);
  if (live.length === 0 || !(await confirm("Give any project its own channel or owners?", INSTEAD)))
    return [];
  const answers: ProjectAnswers[] = [];
  for (const project of live) {
    const channel = await pickChannelFor(
      slack,
      `The channel for ${oneLine(project.name, 60)}. A private one keeps its issues private.`,
      INSTEAD,
      home,
    );
    const owners = await pickPeople(
      slack,
      channel,
      `The owners of ${oneLine(project.name, 60)}, who hear of its stalls and decide within it`,
      INSTEAD,
      "Nobody: the leads look after it",
    );
    if (channel.id === home.id && owners.length === 0) continue;
    answers.push({
      project: settingFor(project, all),
      channel: channel.id === home.id ? undefined : channel.name,
      owners,
    });
  }
  return answers;
}
