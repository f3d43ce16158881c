import { readRow } from "../paperclip/board-rows.ts";
import { agentOf, type Survey, standingIds, type Waste } from "./waste.ts";

/** Critical issues that an agent left in the backlog, where nothing else looks. An open one is a stall. */
export async function findUnowned(survey: Survey): Promise<Waste[]> {
  const { seen, paperclip, company } = survey;
  for (const id of standingIds(survey, "unowned"))
    for (const issue of seen.filed.has(id) ? [] : ((await readRow(paperclip, id))?.issues ?? []))
      seen.filed.set(id, issue);
  return [...seen.filed.values()].flatMap((issue): Waste[] => {
    const { id, status, priority, gone, assigneeAgentId, assigneeUserId, createdByAgentId } = issue;
    const isProposal = company.proposals?.fromAgentIds.includes(createdByAgentId ?? "");
    if (
      status !== "backlog" ||
      priority !== "critical" ||
      gone ||
      assigneeAgentId ||
      assigneeUserId ||
      isProposal
    )
      return [];
    // A pause or a snooze may hold its notice back for longer than the issue would be remembered.
    seen.filed.set(id, issue);
    const agent = agentOf(survey, createdByAgentId ?? "");
    const story = `${agent.name} filed it as critical, and left it in the backlog. Nobody will pick it up unasked.`;
    return [{ kind: "unowned", id, agent, issue, since: issue.createdAt, summary: "nobody has it", story }];
  });
}
