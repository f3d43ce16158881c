import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { dailyAt, dueSlot } from "../base/schedule.ts";
import { dollars, plural } from "../base/text.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { audienceOf, membersOf, peopleFor, presentFor, readTeam } from "../notices/audience.ts";
import { firstLine, someOf } from "../notices/messages.ts";
import { listAsking } from "../notices/notices.ts";
import { byUrgency } from "../notices/plan.ts";
import { subscriptionWords, totalOf } from "../paperclip/costs.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { type AgentWork, type Period, readAgentWork } from "../paperclip/work-done.ts";
import { soleProject } from "../projects/belonging.ts";
import { inSight, isListed, narrowedTo, projectsOfChannel, seesAll, sightName } from "../projects/sight.ts";
import { type ProposalCounts, proposalCounts } from "../proposals/funnel.ts";
import { proposalLine, proposalOverview } from "../proposals/overview.ts";
import { countStandings, readAccount, restingWork, summaryOf } from "../reaper/account.ts";
import { nudgeCostWords, type StallFigures, stallFigures } from "../reaper/figures.ts";
import { entryLine } from "../reaper/messages.ts";
import { warningsOf } from "../reaper/status.ts";
import { routineLines } from "../routines/list.ts";
import { seenIn } from "../slack/access.ts";
import { type Block, bytesOf, type Content, context, MESSAGE_BYTES, sections } from "../slack/blocks.ts";
import { postOnce } from "../slack/outbox.ts";
import { dateTime, inline, listed, mention } from "../slack/text.ts";
import { agentsIfQuick, pausedAgents, pausedWords, withoutNotice } from "./dashboard.ts";
import {
  finishedIds,
  isKikisOwn,
  type Results,
  readResults,
  resultCounts,
  resultLines,
  resultsInSight,
} from "./results.ts";

const COVERED_UNTIL = "digest.coveredUntil";
/** Lags behind while Paperclip cannot be read, so that the next digest tells what this one could not. */
const WORK_COVERED_UNTIL = "digest.workCoveredUntil";
/** The longest lists with which the message fits are taken. */
const LINES_PER_LIST = [8, 5, 3, 1];
const MOST_MENTIONED = 20;
const WORK_UNREAD =
  "Kiki could not read from Paperclip what was finished, run and spent. The next digest will cover it.";

interface Work {
  since: Date;
  results: Results;
  agents: AgentWork[];
}

/** One thing that waits, and the people who can act on it. */
interface Need {
  userIds: string[];
  line: string;
}

/** Posts the day's digest once its time has come. After downtime, one digest covers all that was missed. */
export async function postDigest(ctx: CompanyContext): Promise<void> {
  const { digest, timezone } = ctx.company;
  if (!digest) return;
  const to = ctx.now();
  const from = await readState(ctx, COVERED_UNTIL, z.coerce.date());
  if (!from) return writeState(ctx, COVERED_UNTIL, to);
  const slot = dueSlot(dailyAt(digest), timezone, from, to);
  if (!slot) return;
  const workFrom = (await readState(ctx, WORK_COVERED_UNTIL, z.coerce.date())) ?? from;
  const work = await unlessUnavailable(readWork(ctx, { from: workFrom, to }));
  const { parts, rest } = await splitByChannel(ctx);
  const ofProjects = new Map<string, Content>();
  for (const { projectId, seen } of parts) {
    const part = await digestOf(seen, { from, to }, work && { ...work, agents: [] });
    if (part) ofProjects.set(projectId, part);
  }
  const lines = [...ofProjects.values()].map(({ text }) => text);
  const message = await digestOf(rest, { from, to }, work, lines);
  await inTransaction(ctx, async (tx) => {
    const key = `digest:${slot.toISOString()}`;
    if (message) await postOnce(tx, key, message);
    for (const [projectId, part] of ofProjects)
      await postOnce(tx, `${key}:${projectId}`, part, { about: { projectId } });
    await writeState(tx, COVERED_UNTIL, to);
    await writeState(tx, WORK_COVERED_UNTIL, work ? to : workFrom);
  });
}

/** What each project's channel is told of, and the `rest`, which is for the company's. */
async function splitByChannel(
  ctx: CompanyContext,
): Promise<{ parts: { projectId: string; seen: CompanyContext }[]; rest: CompanyContext }> {
  const { projects = [] } = await ctx.roster.lineup();
  if (projects.length === 0) return { parts: [], rest: ctx };
  const apart = projects.filter(({ channelId, refusal, isPrivate }) => channelId && (isPrivate || !refusal));
  const parts = [];
  for (const { id, channelId } of apart) {
    const sharing = projectsOfChannel(ctx, channelId);
    if (id === sharing[0])
      parts.push({ projectId: id, seen: narrowedTo(await seenIn(ctx, channelId), sharing) });
  }
  const projectIds = projects.filter((project) => !apart.includes(project)).map(({ id }) => id);
  const hiddenIds = (await seenIn(ctx)).sight?.hiddenIds ?? [];
  return { parts, rest: { ...ctx, sight: { company: true, projectIds, hiddenIds } } };
}

async function readWork(ctx: CompanyContext, period: Period): Promise<Work> {
  return {
    since: period.from,
    results: await readResults(ctx, period),
    agents: await readAgentWork(ctx.paperclip, ctx.company.id, period),
  };
}

/**
 * Undefined when nothing happened and no work stands still. Open proposals alone make no digest:
 * they get a notice in time. A project's gets none for what is the same in every project.
 */
async function digestOf(
  ctx: CompanyContext,
  period: Period,
  allWork?: Work,
  projectLines: string[] = [],
): Promise<Content | undefined> {
  const isCompanys = inSight(ctx, null);
  const work = allWork && { ...allWork, results: resultsInSight(ctx, allWork.results) };
  const known = await teamsAccount(ctx);
  const account = work ? known : { ...known, caveats: [...known.caveats, WORK_UNREAD] };
  const needs = await readNeeds(ctx);
  const warnings = await warningsOf(ctx, account);
  const paused = isCompanys ? await pausedAgents(ctx, await agentsIfQuick(ctx)) : [];
  const { setAside, unassigned } = restingWork(account);
  const standing = [
    ...warnings,
    ...(paused.length > 0 ? [`${pausedWords(paused)} *Resume agent* is in Kiki's Home tab.`] : []),
    ...figures("Not being worked on", {
      "snoozed, paused or stopped by a person": setAside.length,
      "without an assignee": unassigned.length,
    }),
  ];
  const untold = [...withoutNotice(account, "stalled"), ...withoutNotice(account, "waiting")];
  const news = [
    ...stallNews(ctx, await stallFigures(ctx, period)),
    ...proposalNews(await proposalCounts(ctx, period.from, finishedIds(work?.results))),
  ];
  const { finished = [], doubted = [] } = work?.results ?? {};
  const elsewhere = isCompanys
    ? [...(await unlistedNeeds(ctx)), ...listed("In their own channels", projectLines, (line) => line)]
    : [];
  const told = [
    account.notices,
    isCompanys ? standing : [],
    elsewhere,
    untold,
    news,
    finished,
    doubted,
    work?.agents ?? [],
  ];
  if (told.every(({ length }) => length === 0)) return undefined;

  // The company's first line and its summary count every project.
  const whole = isCompanys && ctx.sight && { ...ctx, sight: undefined };
  const all = whole ? await teamsAccount(whole) : known;
  const needed = (whole ? await readNeeds(whole) : needs).length;
  const counted = whole ? allWork : work;
  const withLeads = all.entries.filter(({ issue }) => all.toldElsewhere?.includes(issue.id)).length;
  const isSure =
    withLeads === 0 &&
    warnings.length === 0 &&
    withoutNotice(all, "stalled").length + withoutNotice(all, "waiting").length === 0;
  const gist = [
    needed > 0
      ? `${plural(needed, "thing needs", "things need")} a person`
      : isSure && "nothing needs a person",
    all.counts.stalled > 0 && `${plural(all.counts.stalled, "issue")} stalled`,
    ...(counted ? totalsOf(counted) : ["Kiki cannot read Paperclip"]),
    work && account.caveats.length > 0 && "this may be incomplete",
  ];
  const text = `${inline(sightName(ctx))}: ${gist.filter(Boolean).join(", ")}`;
  const routines = await routineLines(ctx);
  const blocksWith = (most: number): Block[] => [
    ...sections([`*${text}*`, ...needLines(needs, most), ...elsewhere]),
    ...sections([
      summaryOf({ ...all, caveats: account.caveats }),
      ...routines,
      ...standing,
      ...(withLeads > 0
        ? [
            `The leads or approvers have ${plural(withLeads, "issue")}, as the cause reaches beyond this project.`,
          ]
        : []),
      ...listed("Standing still, nobody told yet", untold, (entry) => entryLine(ctx, entry), most),
    ]),
    ...(work ? workBlocks(ctx, work, period, most) : []),
    ...sections(news),
    context(
      `Daily digest, since ${dateTime(period.from)}. Kiki's Home tab has all that waits for you, with its buttons.`,
    ),
  ];
  const most = LINES_PER_LIST.find((lines) => bytesOf(blocksWith(lines)) <= MESSAGE_BYTES) ?? 1;
  return { text, blocks: blocksWith(most) };
}

/** One of Kiki's own tasks that needs a person is among the needs. */
async function teamsAccount(ctx: CompanyContext): ReturnType<typeof readAccount> {
  const account = await readAccount(ctx);
  const entries = account.entries.filter(({ issue }) => !isKikisOwn(issue));
  return { ...account, entries, counts: countStandings(entries) };
}

/** What is the leads' own, but may hold a private project's words. */
async function unlistedNeeds(ctx: CompanyContext): Promise<string[]> {
  if (seesAll(ctx)) return [];
  const { length } = (await listAsking(ctx)).filter(
    ({ content: { belonging } }) => !soleProject(belonging) && !isListed(ctx, belonging),
  );
  return length > 0
    ? [
        `${plural(length, "more thing waits", "more things wait")} for the leads or approvers, in Kiki's Home tab.`,
      ]
    : [];
}

/** Most urgent first. Whoever stands in for someone takes their place. */
async function readNeeds(ctx: CompanyContext): Promise<Need[]> {
  const team = await readTeam(ctx);
  const notices = (await listAsking(ctx)).filter(({ content }) => isListed(ctx, content.belonging));
  const { open, unassigned } = await proposalOverview(ctx);
  return [
    ...notices.sort(byUrgency).map((notice) => ({
      userIds: membersOf(team, audienceOf(notice)),
      line: firstLine(ctx, notice) + (notice.takenBy ? ` · ${mention(notice.takenBy)} is on it` : ""),
    })),
    ...open.map((one) => ({
      userIds: peopleFor(team, one.projectId, "approvers"),
      line: `To decide: ${proposalLine(ctx, one)}`,
    })),
    ...unassigned.map((one) => ({
      userIds: peopleFor(team, one.projectId, "leads"),
      line: `To assign: ${proposalLine(ctx, one)}`,
    })),
  ].map(({ userIds, line }) => ({ userIds: presentFor(team, userIds).sort(), line }));
}

function needLines(needs: Need[], most: number): string[] {
  const byPeople = new Map<string, string[]>();
  for (const { userIds, line } of needs) {
    const people = someOf(userIds, MOST_MENTIONED);
    byPeople.set(people, [...(byPeople.get(people) ?? []), line]);
  }
  return [...byPeople].flatMap(([people, lines]) =>
    listed(`For ${people} (${lines.length})`, lines, (line) => line, most),
  );
}

function totalsOf({ results, agents }: Work): string[] {
  const runs = agents.reduce((total, agent) => total + agent.runs, 0);
  const { cents } = totalOf(agents.map(({ usage }) => usage));
  const atLeast = agents.some(({ isCut }) => isCut) ? "at least " : "";
  return [
    ...resultCounts(results),
    ...(runs > 0 ? [atLeast + plural(runs, "run")] : []),
    ...(cents > 0 ? [`${dollars(cents / 100)} spent`] : []),
  ];
}

function workBlocks(ctx: CompanyContext, work: Work, { from }: Period, most: number): Block[] {
  const { results, agents } = work;
  const since = work.since < from ? ` since ${dateTime(work.since)}` : "";
  return [
    ...sections(resultLines(ctx, results, most, since)),
    ...sections(listed(`Runs and spend${since}`, agents, agentLine, 2 * most)),
  ];
}

function agentLine(agent: AgentWork): string {
  const { name, runs, failed, withoutIssue, usage, isCut, isSampled } = agent;
  const unbilled = subscriptionWords(usage);
  const facts = [
    `${isCut ? "at least " : ""}${plural(runs, "run")}`,
    usage.cents > 0 ? dollars(usage.cents / 100) : !unbilled && "no cost reported",
    unbilled,
    failed > 0 && `${failed} failed`,
    withoutIssue > 0 && `${isSampled ? "at least " : ""}${withoutIssue} served no issue`,
  ];
  return `${inline(name, 60)}: ${facts.filter(Boolean).join(" · ")}`;
}

/** A line of the counts that are not zero, if there are any. */
function figures(title: string, counts: Record<string, number>): string[] {
  const parts = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? `${count} ${what}` : []));
  return parts.length > 0 ? [`*${title}:* ${parts.join(", ")}.`] : [];
}

function stallNews({ company }: CompanyContext, counted: StallFigures): string[] {
  const { stalls, recovered, escalated, nudges } = counted;
  return [
    ...figures("Stalls", {
      new: stalls,
      recovered,
      [`brought to ${company.projects.length > 0 ? "a person" : "the leads"}`]: escalated,
    }),
    ...(nudges > 0 ? [`Kiki's ${nudgeCostWords(counted)}.`] : []),
  ];
}

function proposalNews({ skipped, ...steps }: ProposalCounts): string[] {
  return figures("Proposals", { ...steps, "went ahead without approval": skipped });
}
