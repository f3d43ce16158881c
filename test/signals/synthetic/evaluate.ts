import { Collector } from "../../../src/signals/collector.ts";
import { Authors } from "../../../src/signals/filter.ts";
import { type Findings, type Pattern, weekdays } from "../../../src/signals/findings.ts";
import { type Habits, randomHabits } from "./habits.ts";
import { ChannelWriter } from "./messages.ts";
import { Random } from "./random.ts";
import { planWorkspace, type Workspace } from "./workspace.ts";

/** A habit or a finding as "kind value", so that the two can be compared. */
type Claim = string;

const dayNames = (days: number[]): string => days.map((day) => weekdays[day]).join();

function plantedClaims({ habits, timezone }: Workspace): Claim[] {
  return [
    habits.hours && `working_hours ${habits.hours.start}-${habits.hours.end} ${timezone}`,
    habits.days && `working_days ${dayNames(habits.days)}`,
    habits.language && `language ${habits.language}`,
    habits.style && `message_style ${habits.style}`,
    habits.threads && `thread_use ${habits.threads}`,
    habits.responseMinutes && `response_time ${habits.responseMinutes}`,
    habits.approval && `approval_emoji ${habits.approval}`,
    habits.releaseDays && `release_days ${dayNames(habits.releaseDays)}`,
    habits.tools?.map((tool) => `tools ${tool}`),
    habits.rules?.map((rule) => `rules ${rule}`),
  ]
    .flat()
    .filter((claim) => typeof claim === "string");
}

/** Hours may be off by one, and a response time by half. */
function claimsOf({ kind, value }: Pattern, { habits }: Workspace): Claim[] {
  const near = (found: number, planted: number | undefined, by: number): number =>
    planted !== undefined && Math.abs(found - planted) <= by ? planted : found;
  switch (kind) {
    case "working_hours":
      return [
        `${near(value.start, habits.hours?.start, 1)}-${near(value.end, habits.hours?.end, 1)} ${value.timezone}`,
      ];
    case "working_days":
    case "release_days":
      return [value.days.join()];
    case "language":
      return [value];
    case "message_style":
      return value.traits;
    case "thread_use":
      return [value.replies];
    case "response_time":
      return [String(near(value.medianMinutes, habits.responseMinutes, (habits.responseMinutes ?? 0) / 2))];
    case "approval_emoji":
      return [value.emoji];
    case "tools":
      return value.map(({ name }) => name);
  }
}

function foundClaims({ patterns, rules }: Findings, workspace: Workspace): Claim[] {
  return [
    ...patterns.flatMap((pattern) => claimsOf(pattern, workspace).map((claim) => `${pattern.kind} ${claim}`)),
    ...rules.map(({ text }) => `rules ${text}`),
  ];
}

async function learnFrom(workspace: Workspace): Promise<Findings> {
  const users = workspace.members.map(({ id, name, guest }) => ({
    id,
    name,
    team_id: "T1",
    tz: workspace.timezone,
    is_restricted: guest,
  }));
  const collector = new Collector(new Authors(users, { teamId: "T1" }, (id) => id));
  for (const [index, name] of workspace.channelNames.entries()) {
    const channel = { name, private: false, shared: false };
    for (const record of new ChannelWriter(workspace, index).records) collector.add(channel, record);
  }
  return collector.findings(undefined);
}

export interface Outcome {
  found: Claim[];
  missed: Claim[];
  wrong: Claim[];
}

/** Generates the workspace of one seed, with habits or with none, and compares what Kiki finds. */
export async function evaluate(seed: number, planted: boolean): Promise<Outcome> {
  const random = new Random(seed);
  const habits: Habits = planted ? randomHabits(random) : {};
  // Chance deceives most where there is little to go on, so workspaces without habits go smaller.
  const messages = planted ? random.whole(1000, 4000) : Math.round(30 * 130 ** random.next());
  const plan = {
    seed,
    habits,
    messages,
    people: random.whole(5, 25),
    channels: 4,
    days: random.whole(42, 90),
  };
  const workspace = planWorkspace(plan);
  const expected = plantedClaims(workspace);
  const claimed = foundClaims(await learnFrom(workspace), workspace);
  return {
    found: expected.filter((claim) => claimed.includes(claim)),
    missed: expected.filter((claim) => !claimed.includes(claim)),
    wrong: claimed.filter((claim) => !expected.includes(claim)),
  };
}
