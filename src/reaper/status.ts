import type * as types from "@slack/types";
import { runningSnoozes } from "../../db/reaper/snoozes.ts";
import { findLatestStall, stallTimeline } from "../../db/reaper/stalls.ts";
import { UserError } from "../base/errors.ts";
import { capitalised, nearest, sentences } from "../base/text.ts";
import { elapsed, formatSpan } from "../base/time.ts";
import { pollBoard } from "../board/poll.ts";
import { matchesOf, pickNamed } from "../config/pick-named.ts";
import type { CompanyContext } from "../context.ts";
import { ownersOf, presentFor, readTeam, type Team } from "../notices/audience.ts";
import { waitingWords } from "../notices/held-up.ts";
import { someOf } from "../notices/messages.ts";
import type { StandingNotice } from "../notices/notices.ts";
import { type Agent, CANNOT_RUN, listAgents, unavailability } from "../paperclip/agents.ts";
import { listProjects, type Project } from "../paperclip/companies.ts";
import { statusWords } from "../paperclip/issues.ts";
import { type Subject, soleProject } from "../projects/belonging.ts";
import { inSight, isHidden, sightName } from "../projects/sight.ts";
import { mayChange, OTHER_PROJECT } from "../slack/access.ts";
import { type Block, context, section, sections } from "../slack/blocks.ts";
import { issuePrefixOf } from "../slack/commands/typed-text.ts";
import { buttonRow, type Reply } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { dateTime, inline, listed, mention } from "../slack/text.ts";
import { whomToAsk } from "../work/rights.ts";
import { issueCard } from "../work/show.ts";
import {
  type Account,
  type AccountEntry,
  countStandings,
  readAccount,
  readKnowledge,
  restingWork,
  type Standing,
  summaryOf,
} from "./account.ts";
import { pauseAgentButton, resumeButton } from "./controls.ts";
import { readCompanyFacts } from "./facts.ts";
import { entryLine, inSlack, nextStepWords, quotesOf, stallButtons, storyOf } from "./messages.ts";
import { nextMoves } from "./next-move.ts";
import { describePause, readPause } from "./pause.ts";
import { wordsOf } from "./reading.ts";
import { requireIssue } from "./reconcile.ts";

const TIMELINE_ENTRIES = 30;
const MOST_MOVING = 20;
const MOST_SET_ASIDE = 10;

/** "ACM-7", a bare "7", or the id in a pasted link. Undefined for anything else. */
export function issueTyped({ company }: CompanyContext, typed: string): string | undefined {
  if (/^#?\d{1,9}$/.test(typed)) return `${company.issuePrefix}-${typed.replace("#", "")}`;
  return issuePrefixOf(typed) === company.issuePrefix || /^[\da-f-]{36}$/i.test(typed) ? typed : undefined;
}

export function issueNamed(ctx: CompanyContext, typed: string, command: string): string {
  const issue = issueTyped(ctx, typed);
  if (issue) return issue;
  throw new UserError(`Name one issue, as in "/kiki ${command} ${ctx.company.issuePrefix}-7".`);
}

/** What stands under the summary of every list: gaps in Kiki's knowledge, its pause and its own trouble. */
export async function warningsOf(
  ctx: CompanyContext,
  { caveats, notices }: { caveats: string[]; notices: StandingNotice[] },
): Promise<string[]> {
  const pause = await readPause(ctx);
  return [
    ...caveats.map(caveatLine),
    ...(pause ? [describePause(pause)] : []),
    ...notices.filter(({ kind }) => kind === "trouble").map(({ headline }) => `:warning: ${headline}`),
  ];
}

function caveatLine(caveat: string): string {
  return `:warning: ${inline(caveat, 500)}`;
}

export async function statusOfCompany(ctx: CompanyContext): Promise<string> {
  const account = await readAccount(ctx);
  const apart = account.notices.filter(({ kind, key, issueIds }) =>
    kind === "request" ? issueIds.length === 0 : kind !== "trouble" && !key.startsWith("stall:"),
  );
  return statusList(ctx, sightName(ctx), account, apart);
}

async function statusOfProject(ctx: CompanyContext, { id, name }: Project): Promise<string> {
  if (!inSight(ctx, id)) return OTHER_PROJECT;
  const account = await readAccount(ctx);
  const entries = account.entries.filter(({ issue }) => issue.projectId === id);
  return statusList(ctx, name, { ...account, entries, counts: countStandings(entries), withheld: 0 }, []);
}

/** Where an agent and a project have one name, "project NAME" means the project. */
export async function statusOfNamed(ctx: CompanyContext, userId: string, typed: string): Promise<Reply> {
  const name = typed.replace(/^[@#]/, "");
  const agents = await listAgents(ctx.paperclip, ctx.company.id);
  if (matchesOf(name, agents).length > 0) return statusOfAgent(ctx, userId, pickNamed("agent", name, agents));
  const projects = await listProjects(ctx.paperclip, ctx.company.id);
  const project = [name, name.replace(/^project /i, "")].find((one) => matchesOf(one, projects).length > 0);
  if (project) return statusOfProject(ctx, pickNamed("project", project, projects));
  const near = nearest(
    name,
    [...agents, ...projects].map((one) => one.name),
  );
  const advice = near ? `Did you mean "${near}"?` : `"/kiki find ${name}" searches the issues.`;
  throw new UserError(`There is no agent or project "${name}". ${advice}`);
}

/** `apart` are the notices that no issue's line stands for. */
async function statusList(
  ctx: CompanyContext,
  title: string,
  account: Account & { notices: StandingNotice[] },
  apart: StandingNotice[],
): Promise<string> {
  const { entries, notices } = account;
  const team = await readTeam(ctx);
  const { setAside, unassigned } = restingWork(account);
  const ids = new Set(entries.map(({ issue }) => issue.id));
  // One that waits for an issue on this list is counted on that one's line.
  const named = (wanted: Standing): AccountEntry[] =>
    entries.filter(
      ({ standing, issue, root }) => standing === wanted && (issue === root || !ids.has(root.id)),
    );
  const line = (entry: AccountEntry): string => entryLine(ctx, entry);
  const withNext = (entry: AccountEntry): string =>
    [line(entry), !entry.tellAt && toWhom(team, entry.issue, nextStepWords(entry.reading) ?? "")]
      .filter(Boolean)
      .join(". ");
  const withWhom = (entry: AccountEntry): string => {
    const asking = notices.find(
      ({ kind, issueIds }) => kind === "request" && issueIds.includes(entry.root.id),
    );
    return line(entry) + (asking ? ` · for ${audienceWords(team, asking)}` : "");
  };
  const isRunning = ({ move }: AccountEntry): number => Number(move.whose === "agent" && move.running);
  const moving = named("moving").sort((a, b) => isRunning(b) - isRunning(a));
  // Kiki reads an issue only once it can have stalled, so this is where new work is, and most of a large board.
  const hasRun = ({ issue }: AccountEntry): boolean => issue.activeRun?.status === "running";
  const unchecked = named("unread").sort((a, b) => Number(hasRun(b)) - Number(hasRun(a)));
  const asListed = (entry: AccountEntry): string => line(entry) + (hasRun(entry) ? " · a run is going" : "");
  return [
    `*${inline(title)}*: ${summaryOf(account)}`,
    ...(await warningsOf(ctx, account)),
    ...listed("Stalled", named("stalled"), withNext),
    ...listed("Waiting for a person", named("waiting"), withWhom),
    ...listed("Also waiting", apart, (notice) => `${notice.headline} · for ${audienceWords(team, notice)}`),
    ...listed("Moving", moving, line, MOST_MOVING),
    ...listed("Not checked yet", unchecked, asListed, MOST_MOVING),
    ...listed("Set aside", setAside, line, MOST_SET_ASIDE),
    ...listed("Nobody is assigned", unassigned, ({ issue }) => issueHeading(ctx, issue), MOST_SET_ASIDE),
  ].join("\n");
}

/** In a project with owners, Kiki tells them or the leads, as the cause lies within it or not. */
function toWhom(team: Team, { projectId }: { projectId: string | null }, words: string): string {
  return ownersOf(team, projectId).length > 0
    ? words.replace(/\b(tell|Told) the leads/g, "$1 the people in charge")
    : words;
}

function audienceWords(team: Team, { audience, belonging }: StandingNotice): string {
  if (typeof audience !== "string") return mention(audience.userId);
  const owners = ownersOf(team, soleProject(belonging));
  return owners.length > 0 ? someOf(presentFor(team, owners)) : `the ${audience}`;
}

/** The issue's card, with why it stands still. Its waits are followed through what Kiki knows of the others. */
export async function statusOfIssue(
  ctx: CompanyContext,
  userId: string,
  idOrIdentifier: string,
): Promise<Reply> {
  await pollBoard(ctx);
  const company = await readCompanyFacts(ctx.paperclip, ctx.company.id);
  const { facts, reading, history, count } = await requireIssue(ctx, company, idOrIdentifier);
  const { known } = await readKnowledge(ctx);
  const { limit, silentAfter } = ctx.company.reaper;
  const readings = new Map(known.readings).set(facts.issue.id, reading);
  const next = nextMoves({ ...known, readings }, silentAfter, ctx.now()).get(facts.issue.id);
  const { issue, root, move, tellAt } = next ?? { issue: facts.issue, root: facts.issue, move: reading.move };
  // Why it stands still may be a private project's to know.
  const isRootShown = !isHidden(ctx, [root.projectId]);
  const stalled = isRootShown &&
    move.whose === "nobody" && {
      issue: root,
      stall: move.stall,
      reading: ["dead_end", "deadlock", "unassigned"].includes(move.stall.cause)
        ? undefined
        : readings.get(root.id),
      remedy: (await findLatestStall(ctx, root.id))?.remedy,
    };
  const isRunning = issue === root && move.whose === "agent" && move.running;
  const own = sentences(
    stalled && ":warning: *Stalled.*",
    issue !== root &&
      `${inSlack(wordsOf(reading.move))} The next move is on ${issueHeading(ctx, root)}${isRootShown ? ":" : "."}`,
    stalled ? storyOf([stalled]).story : !isRunning && isRootShown && inSlack(wordsOf(move)),
    issue === root && move.whose === "agent" && nextStepWords(reading),
    tellAt && tellAt > ctx.now() && `If that lasts, Kiki will tell the leads ${dateTime(tellAt)}.`,
    waitingWords(ctx, next ? known.board.waitingBehind(issue.id) : []),
  );
  const stage = [
    `${inline(capitalised(statusWords(issue.status)))} for ${formatSpan(elapsed(history.stage.since, ctx.now()))}`,
    count.nudges.length > 0 && `${count.nudges.length} of ${limit} nudges unanswered`,
  ];
  const timeline = (await stallTimeline(ctx, issue.identifier, TIMELINE_ENTRIES)).map(
    ({ at, actor, detail }) =>
      sentences(`${dateTime(at)}  ${inSlack(detail, 500)}`, actor !== "kiki" && `(${mention(actor)})`),
  );
  const team = await readTeam(ctx);
  return issueCard(ctx, userId, issue.id, {
    // Of a closed issue, or one in the backlog, the card says all there is.
    why: next && own ? [section(toWhom(team, root, own))] : [],
    quotes: stalled ? quotesOf([stalled]) : undefined,
    remedies: stalled ? stallButtons(ctx, [stalled]).filter(({ url }) => !url) : undefined,
    after: [
      ...(next ? [context(stage.filter(Boolean).join(" · "))] : []),
      ...(timeline.length > 0
        ? sections(["*Timeline*", ...timeline.map((line) => toWhom(team, issue, line))])
        : []),
    ],
  });
}

async function statusOfAgent(ctx: CompanyContext, userId: string, agent: Agent): Promise<Reply> {
  const account = await readAccount(ctx);
  const entries = account.entries.filter(({ issue }) => issue.assigneeAgentId === agent.id);
  const counts = countStandings(entries);
  const why = unavailability(agent);
  const snoozedUntil = (await runningSnoozes(ctx, ctx.now())).get(agent.id);
  const value = { agentId: agent.id };
  const pause =
    agent.status === "paused"
      ? []
      : [pauseAgentButton.button(ctx.company.id, "Pause agent", value, "danger")];
  const buttons =
    why === "paused" ? [resumeButton.button(ctx.company.id, "Resume agent", value, "primary")] : pause;
  const top = [
    `*${inline(agent.name)}*${why ? ` ${CANNOT_RUN[why]}.` : ":"} ${summaryOf({ ...account, counts, withheld: 0 })}`,
    ...account.caveats.map(caveatLine),
    ...(snoozedUntil ? [`Kiki leaves it alone until ${dateTime(snoozedUntil)}.`] : []),
  ];
  const lines = listed("Its issues", entries, (entry) => entryLine(ctx, { ...entry, agentName: undefined }));
  return {
    text: `The status of ${inline(agent.name)}`,
    blocks: [
      ...sections(top),
      ...(await buttonsOrWhomToAsk(ctx, userId, value, buttons)),
      ...sections(lines),
    ],
  };
}

/** Someone who may not press them is told whom to ask. */
async function buttonsOrWhomToAsk(
  ctx: CompanyContext,
  userId: string,
  about: Subject,
  buttons: types.Button[],
): Promise<Block[]> {
  if (buttons.length === 0) return [];
  if (await mayChange(ctx, userId, about)) return [buttonRow(buttons)];
  return [context(await whomToAsk(ctx, about))];
}
