import type { HomeView } from "@slack/types";
import { z } from "zod";
import { readState, writeState } from "../../db/company-state.ts";
import { findLatestNotice } from "../../db/notices.ts";
import { andList, plural, sentences } from "../base/text.ts";
import type { CompanyContext, Kiki } from "../context.ts";
import { newWorkButton } from "../intake/controls.ts";
import { readTeam } from "../notices/audience.ts";
import { someOf } from "../notices/messages.ts";
import type { Agent } from "../paperclip/agents.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { sightName } from "../projects/sight.ts";
import { veiled } from "../projects/veil.ts";
import { readAccount, summaryOf } from "../reaper/account.ts";
import { resumeButton } from "../reaper/controls.ts";
import { readPause } from "../reaper/pause.ts";
import { resumeAll } from "../reaper/pause-all.ts";
import { warningsOf } from "../reaper/status.ts";
import { routineLines } from "../routines/list.ts";
import { mayChange, refusalFor, seenBy } from "../slack/access.ts";
import { actions, type Block, context, option, section, toContent } from "../slack/blocks.ts";
import { Control, onNotice, type Reply, withFreshSelects } from "../slack/controls.ts";
import { dateTime, inline, mention } from "../slack/text.ts";
import {
  agentsIfQuick,
  boardParts,
  followingPart,
  haltedAgentsPart,
  pausedAgents,
  pausedWords,
  runsIfQuick,
  spendIfQuick,
  withoutNotice,
  workingPart,
} from "./dashboard.ts";
import { type Inbox, readInbox } from "./inbox.ts";
import { intoPages, type Pages, type Part } from "./pages.ts";

export const companySelect = new Control("home_company", "read", z.null());
export const pageButton = new Control("home_page", "read", z.int().min(1));
/** An option's value begins with the number of a page. */
export const partSelect = new Control("home_part", "read", z.literal("parts"));
export const resumeKikiButton = new Control("home_resume", "change", z.null());

/** What a person has just pressed in App Home, or in a form that was opened there. */
export interface LastPress {
  label: string;
  reply?: Reply;
  noticeKey?: string;
}

/** One company, as one person may see it. */
interface CompanyTab {
  ctx: CompanyContext;
  account: Awaited<ReturnType<typeof readAccount>>;
  inbox: Inbox;
  /** False for someone outside the channel whom an agent has asked. They see only what is theirs. */
  seesBoard: boolean;
}

const NO_ACCESS =
  "Kiki's dashboard is for full members of this workspace who are in its channel. Ask a lead to add you.";
const NO_ANSWER = "Paperclip did not answer just now, so this may be out of date.";
const UNREADABLE =
  ":warning: Kiki cannot tell what needs you just now. Open this tab again in a minute. If it lasts, tell whoever runs Kiki: the cause is in its log.";

/**
 * Draws a person's App Home: of the company they chose, or else of the first that needs them. After a
 * press it stays on their page, and otherwise begins with the most urgent.
 */
export async function publishHome(
  kiki: Kiki,
  userId: string,
  companyId?: string,
  press?: LastPress,
): Promise<void> {
  const publish = (view: HomeView): Promise<unknown> =>
    kiki.slack.api.call("views.publish", { user_id: userId, view }, z.unknown());
  try {
    // In turn, or an older drawing could arrive last and bring back what was just answered.
    await kiki.companies[0]?.locks.exclusive(`home:${userId}`, async () =>
      publish(await drawHome(kiki, userId, companyId, press)),
    );
  } catch (err) {
    kiki.log.warn({ err }, "Could not draw App Home");
    // The last drawing would stay otherwise, and may say that all is well.
    await publish({ type: "home", blocks: [section(UNREADABLE)] });
  }
}

/** A form does not carry the page from which it was opened, so that is saved. */
export async function turnTo(ctx: CompanyContext, userId: string, page: number): Promise<undefined> {
  if (page !== (await pageOfUser(ctx, userId))) await writeState(ctx, `home-page:${userId}`, page);
}

async function pageOfUser(ctx: CompanyContext, userId: string): Promise<number> {
  return (await readState(ctx, `home-page:${userId}`, z.int().min(1))) ?? 1;
}

export async function drawHome(
  kiki: Kiki,
  userId: string,
  companyId?: string,
  press?: LastPress,
): Promise<HomeView> {
  const tabs: CompanyTab[] = [];
  for (const company of kiki.companies) {
    const ctx = await seenBy(company, userId);
    const account = await readAccount(ctx);
    const inbox = await readInbox(ctx, userId, account);
    const seesBoard = !(await refusalFor(ctx, userId, "read"));
    if (seesBoard || inbox.ownKey) tabs.push({ ctx, account, inbox, seesBoard });
  }
  const tab =
    tabs.find(({ ctx }) => ctx.company.id === companyId) ??
    tabs.find(({ inbox }) => inbox.summary) ??
    tabs[0];
  if (!tab)
    return { type: "home", blocks: [section(press?.reply ? toContent(press.reply).text : NO_ACCESS)] };
  const { ctx, inbox, seesBoard } = tab;
  if (!press) await turnTo(ctx, userId, 1);

  const { top, parts } = seesBoard
    ? await wholeBoard(tab, userId)
    : {
        top: [section(`*${inbox.summary ?? "Someone is on all that is yours."}*`)],
        parts: [...inbox.waiting, inbox.handled],
      };
  const paged = intoPages(parts);
  const page = Math.min(await pageOfUser(ctx, userId), paged.pages.length);
  const withOwnRights = (block: Block): Block => (seesBoard ? block : onNotice(block, inbox.ownKey ?? ""));
  const { above, below } = navigation(ctx, paged, page);
  return {
    type: "home",
    blocks: await veiled(
      await seenBy(ctx, userId, inbox.belonging),
      withFreshSelects([
        ...(press ? await resultOf(ctx, press) : []),
        ...top,
        ...[...companyChoice(tab, tabs), ...above].map(withOwnRights),
        ...(paged.pages[page - 1] ?? []),
        ...below.map(withOwnRights),
      ]),
    ),
    private_metadata: JSON.stringify({ company: ctx.company.id }),
  };
}

/** `top` stands on every page. */
async function wholeBoard(tab: CompanyTab, userId: string): Promise<{ top: Block[]; parts: Part[] }> {
  const { ctx, inbox } = tab;
  const [agents, runs, spend] = await Promise.all([agentsIfQuick(ctx), runsIfQuick(ctx), spendIfQuick(ctx)]);
  const isOutageNew = !agents && tab.account.caveats.length === 0;
  const account = isOutageNew ? { ...tab.account, caveats: [NO_ANSWER] } : tab.account;
  const paused = await pausedAgents(ctx, agents);
  const warnings = await warningsOf(ctx, account);
  const mayResume = await mayChange(ctx, userId);
  const resumesKiki = mayResume && (await readPause(ctx));
  const lines = [
    `*${inbox.summary ?? allClear(tab, warnings.length > 0)}*`,
    `${inline(sightName(ctx))}: ${summaryOf(account)}`,
    ...(await routineLines(ctx)),
    ...spend,
    ...(paused.length > 0 ? [pausedWords(paused)] : []),
  ];
  return {
    top: [
      section(lines.join("\n")),
      ...(warnings.length > 0 ? [section(warnings.join("\n"))] : []),
      actions(
        newWorkButton.button(ctx.company.id, "New work…", {}),
        ...(resumesKiki ? [resumeKikiButton.button(ctx.company.id, "Resume Kiki", null, "primary")] : []),
        ...(mayResume && paused.length > 1 ? [resumeAll(ctx, {})] : []),
      ),
    ],
    parts: [
      ...inbox.waiting,
      await pausedPart(tab, paused, userId),
      workingPart(ctx, account, agents, runs),
      await followingPart(ctx, userId),
      inbox.handled,
      inbox.others,
      ...boardParts(ctx, account),
      haltedAgentsPart(agents, paused),
    ],
  };
}

function allClear({ account, inbox }: CompanyTab, isInDoubt: boolean): string {
  const handled = inbox.handled.items.length;
  if (handled > 0) return `${plural(handled, "thing is", "things are")} being handled, and not over yet.`;
  return isInDoubt || withoutNotice(account, "waiting").length > 0
    ? "Kiki has nothing for you, but may be missing something."
    : "Nothing needs you now.";
}

async function pausedPart(
  { ctx, account }: CompanyTab,
  paused: Pick<Agent, "id" | "name">[],
  userId: string,
): Promise<Part> {
  const ask = `To resume it, ask ${someOf((await readTeam(ctx)).leads)}.`;
  // Without Paperclip, Kiki cannot tell where an agent works.
  const rights = await Promise.all(
    paused.map(({ id }) => unlessUnavailable(mayChange(ctx, userId, { agentId: id }))),
  );
  const items = paused.map(({ id, name }, index) => {
    const mayResume = rights[index];
    const { length } = account.entries.filter(({ issue }) => issue.assigneeAgentId === id);
    const text = sentences(
      `*${inline(name, 60)}* was paused from Slack.`,
      length > 0 && `${plural(length, "issue waits", "issues wait")} until it is resumed.`,
      !mayResume && ask,
    );
    const resume = resumeButton.button(ctx.company.id, "Resume agent", { agentId: id }, "primary");
    return [section(text, mayResume ? resume : undefined)];
  });
  return { title: `Paused agents (${items.length})`, items };
}

/** The answer also comes by DM, where it stays. Some presses answer only by changing their notice. */
async function resultOf(ctx: CompanyContext, { label, reply, noticeKey }: LastPress): Promise<Block[]> {
  const notice = noticeKey && !reply ? await findLatestNotice(ctx, noticeKey) : undefined;
  const taken = notice?.takenBy && `${mention(notice.takenBy)} is on it: ${notice.content.headline}`;
  const result = reply ? toContent(reply).text : (notice?.outcome ?? taken);
  return result ? [section(`↪️ *${inline(label)}*\n${result}`), { type: "divider" }] : [];
}

function navigation(
  ctx: CompanyContext,
  { pages, starts }: Pages,
  page: number,
): { above: Block[]; below: Block[] } {
  const { id } = ctx.company;
  const asOf = `As of ${dateTime(ctx.now())} · \`/kiki help\` lists the commands`;
  const refresh = pageButton.button(id, "Refresh", page);
  if (pages.length === 1) return { above: [actions(refresh)], below: [context(asOf)] };
  const turns = [
    ...(page > 1 ? [pageButton.button(id, "Previous", page - 1)] : []),
    ...(page < pages.length ? [pageButton.button(id, "Next", page + 1)] : []),
  ];
  const parts = starts.map((start) => option(start.title, `${start.page} ${start.title}`));
  const place = `Page ${page} of ${pages.length}`;
  return {
    above: [partSelect.selectRow(id, "Go to…", "parts", parts, ...turns, refresh), context(place)],
    below: [actions(...turns), context(`${place} · ${asOf}`)],
  };
}

function companyChoice(shown: CompanyTab, tabs: CompanyTab[]): Block[] {
  if (tabs.length === 1) return [];
  const options = tabs.map(({ ctx }) => option(ctx.company.name, ctx.company.id));
  const alsoNeeding = tabs
    .filter((tab) => tab !== shown && tab.inbox.summary)
    .map(({ ctx }) => inline(ctx.company.name, 60));
  return [
    companySelect.selectRow(shown.ctx.company.id, "Show another company…", null, options),
    ...(alsoNeeding.length > 0 ? [section(`*You are also needed in ${andList(alsoNeeding)}.*`)] : []),
  ];
}
