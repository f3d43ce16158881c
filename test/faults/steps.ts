import { eventually } from "../sandbox/eventually.ts";
import type { Message } from "../sandbox/slack/index.ts";
import type { Stage } from "./stage.ts";
import { cardsOf } from "./workload/proposals.ts";
import { escalationNotes, escalationsOf } from "./workload/stalls.ts";

interface Issue {
  id: string;
  identifier: string;
}

const PATIENCE = { timeout: 180_000, interval: 300 };

export async function newCard(stage: Stage, title: string): Promise<Issue & { card: Message }> {
  const issue: Issue = await stage.po.propose({ title, projectId: stage.project.id });
  return { ...issue, card: await eventually(() => cardsOf(stage, issue)[0], PATIENCE) };
}

export async function newStall(stage: Stage, agentName: string): Promise<Issue> {
  return stage.company.createIssue({ assigneeAgentId: (await stage.hireIdler(agentName)).id });
}

export async function escalated(stage: Stage, issue: Issue): Promise<void> {
  const told = [...stage.leads, stage.deputy];
  await eventually(() => told.every((person) => escalationsOf(person, issue).length > 0), PATIENCE);
  await eventually(() => escalationNotes(stage, issue).then(Boolean), PATIENCE);
}
