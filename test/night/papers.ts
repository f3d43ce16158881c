import { timeOfTs } from "../../src/base/time.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { shownText } from "../sandbox/slack/index.ts";
import type { Team } from "./team.ts";
import type { Work, World } from "./world.ts";

// What a night leaves behind, for whoever has to find out why it missed a goal.

function inOrder(entries: [at: string | number | Date, words: string][]): string {
  return entries
    .map(([at, words]) => `${new Date(at).toISOString().slice(11, 23)} ${words.replaceAll("\n", "\n    ")}\n`)
    .sort()
    .join("");
}

export function companyOf({ scenario, work }: World): string {
  const issues = work.map(({ identifier, title, fate, agent, project, giver }) =>
    [identifier, title, fate, scenario.agents[agent]?.name, scenario.projects[project]?.name, giver].join(
      "\t",
    ),
  );
  return [...scenario.agents.map((agent) => JSON.stringify(agent)), ...issues].join("\n");
}

/** Each message under the time of its posting, with every version. */
export function transcriptOf({ slack, people }: Team): string {
  const { channels, ephemerals, users } = slack.workspace;
  const nameOf = (id: string) => (users.get(id) ?? channels.get(id))?.name ?? id;
  const posts = [...channels.values()].flatMap((channel) => channel.messages());
  return inOrder(
    [...posts.flatMap((post) => [post, ...slack.thread(post)]), ...ephemerals].map((message) => {
      const reader = [...people.values()].find(
        ({ id, dm }) => id === message.visibleTo || dm.id === message.channel,
      );
      const where = reader ? `to ${reader.name}` : `in #${nameOf(message.channel)}`;
      const how = message.visibleTo ? ", in passing" : message.thread_ts ? ", in a thread" : "";
      const versions = new Set([...message.edits, message].map((version) => shownText(version, nameOf)));
      return [
        timeOfTs(message.ts),
        `${nameOf(message.user)} ${where}${how}\n${[...versions].join("\n--- edited\n")}`,
      ];
    }),
  );
}

export async function timelineOf({ company }: World, { id, journal }: Work): Promise<string> {
  const [activity = [], comments = [], runs = []] = await Promise.all(
    ["activity", "comments", "runs"].map((list) => company.request<Json[]>("GET", `/issues/${id}/${list}`)),
  );
  type Entry = Parameters<typeof inOrder>[0][number];
  return inOrder([
    ...activity.map(
      (one): Entry => [one.createdAt, `${one.actorType} ${one.action} ${JSON.stringify(one.details)}`],
    ),
    ...comments.map(
      (one): Entry => [one.createdAt, `${one.authorAgentId ? "agent" : "user"} wrote: ${one.body}`],
    ),
    ...runs.flatMap(({ runId, createdAt, startedAt, finishedAt, status, errorCode }) =>
      Object.entries({ queued: createdAt, began: startedAt, [`${status} ${errorCode ?? ""}`]: finishedAt })
        .filter(([, at]) => at)
        .map(([what, at]): Entry => [at, `run ${runId.slice(0, 8)} ${what}`]),
    ),
    ...journal,
  ]);
}
