import { z } from "zod";
import { addDraft, changeDraft, type Draft, lastProjectIn } from "../../db/drafts.ts";
import { findMessage, updateDelivery } from "../../db/messages.ts";
import type { Outline, Source, Told } from "../../db/schema/drafts.ts";
import type { Subject } from "../../db/schema/messages.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { listAgents, unavailability } from "../paperclip/agents.ts";
import { listProjects } from "../paperclip/companies.ts";
import { inSight, projectsOfChannel } from "../projects/sight.ts";
import { mayChange, seenBy, seenIn } from "../slack/access.ts";
import type { Content } from "../slack/blocks.ts";
import { isDirectChannel } from "../slack/channels.ts";
import { isSlackRefusal } from "../slack/error.ts";
import { answerByDm, revise, show } from "../slack/outbox.ts";
import { inline, mention } from "../slack/text.ts";
import { isKikis, isTyped, type Posted, postedSchema, readThread, type Thread } from "../slack/threads.ts";
import { rankAgents } from "../steering/agents.ts";
import { type Background, gatherBackground } from "../steering/background.ts";
import { draftMessage } from "./draft-message.ts";
import { type Choices, suggest } from "./suggest.ts";

// A draft is only Kiki's. Nothing is made in Paperclip before a press.

export interface Idea {
  key: string;
  userId: string;
  /** The person's own, as plain text. */
  words: string;
  /** For when there are none. */
  title?: string;
  channelId?: string;
  source?: Source;
}

interface Room {
  name?: string;
  /** `elsewhere` if Kiki is not in it. */
  is: "own" | "shared_outside" | "elsewhere";
}

const NOT_IN_CHANNEL = "The rest of the thread, as Kiki is not in that conversation.";
const roomSchema = z.object({
  channel: z
    .object({
      name: z.string(),
      is_im: z.boolean(),
      is_member: z.boolean(),
      is_ext_shared: z.boolean(),
      is_pending_ext_shared: z.boolean(),
    })
    .partial(),
});

async function readRoom({ slack }: Pick<CompanyContext, "slack">, channel: string): Promise<Room> {
  try {
    const room = (await slack.api.call("conversations.info", { channel }, roomSchema)).channel;
    if (!room.is_member && !room.is_im) return { name: room.name, is: "elsewhere" };
    return {
      name: room.name,
      is: room.is_ext_shared || room.is_pending_ext_shared ? "shared_outside" : "own",
    };
  } catch (error) {
    if (isSlackRefusal(error)) return { is: "elsewhere" };
    throw error;
  }
}

export function subjectOf({ project }: Outline): Subject {
  return { projectId: project?.id ?? null };
}

export async function readChoices(
  ctx: CompanyContext,
  userId: string,
): Promise<Choices & { idleNames: string[] }> {
  const { paperclip, company } = ctx;
  const [seen, agents, all, projects] = await Promise.all([
    seenBy(ctx, userId),
    rankAgents(ctx),
    listAgents(paperclip, company.id),
    listProjects(paperclip, company.id),
  ]);
  return {
    agents,
    projects: projects.filter(({ id, archivedAt }) => !archivedAt && inSight(seen, id)),
    idleNames: all.filter((agent) => unavailability(agent)).map(({ name }) => name),
  };
}

/** Saves the draft, and shows nothing yet. */
export async function makeDraft(
  ctx: CompanyContext,
  idea: Idea,
): Promise<{ draft: Draft; choices: Choices }> {
  const { key, userId, channelId } = idea;
  const [choices, room] = await Promise.all([
    readChoices(ctx, userId),
    channelId && (idea.source || !isDirectChannel(channelId)) ? readRoom(ctx, channelId) : undefined,
  ]);
  const source = idea.source && {
    ...idea.source,
    only: room?.is === "elsewhere" ? idea.source.only : undefined,
  };
  const thread =
    source && room?.is === "own" ? { channelId: source.channelId, threadTs: source.threadTs } : null;
  // Others read a draft in a channel, so it suggests no project that is hidden from them.
  const audience =
    thread && !isDirectChannel(thread.channelId) ? await seenIn(ctx, thread.channelId) : undefined;
  const projects = choices.projects.filter(({ id }) => !audience || inSight(audience, id));
  const { projects: owned = [] } = await ctx.roster.lineup();
  const outline = suggest(
    idea.words,
    { ...choices, projects },
    {
      channelProjectIds: projectsOfChannel(ctx, channelId),
      channelName: room?.name,
      lastProjectId: channelId && (await lastProjectIn(ctx, channelId)),
      ownProjectIds: (await mayChange(ctx, userId))
        ? []
        : owned.flatMap(({ id, owners }) => (owners.includes(userId) ? id : [])),
      idleNames: choices.idleNames,
    },
  );
  const background = await backgroundOf(ctx, source);
  const draft = await addDraft(ctx, {
    source: source && { latest: background.latest, ...source },
    ...{ key, userId, thread, state: "open", createdAt: ctx.now() },
    verb: (await mayChange(ctx, userId, subjectOf(outline))) ? "start" : "propose",
    outline: { ...outline, title: outline.title || (idea.title ?? "") },
    told: toldOf(background),
  });
  return { draft, choices };
}

export function toldOf({ messages, files, leftOut }: Background): Told {
  return { messages, files: files.length, leftOut };
}

export async function backgroundOf(
  ctx: CompanyContext,
  source: Source | null | undefined,
  listing?: ReturnType<typeof listAgents>,
): Promise<Background & { latest?: string }> {
  if (!source) return gatherBackground(ctx, []);
  const { only, ownTs, latest } = source;
  const brought = only && postedSchema.parse({ ...only, files: only.fileIds?.map((id) => ({ id })) });
  const thread = brought ? [brought] : await readThread(ctx.slack, source, { latest }).catch(unlessGone);
  // Kiki's own replies are drafts and cards. What it began a thread with is what that is about.
  const isWorthQuoting = (message: Posted, index: number): boolean =>
    message.ts !== ownTs &&
    (isKikis(ctx.slack, message) ? index === 0 : Boolean(brought || message.bot_id) || isTyped(message));
  const ownFiles = thread?.find(({ ts }) => ts === ownTs)?.files;
  const background = await gatherBackground(ctx, thread?.filter(isWorthQuoting) ?? [], { ownFiles, listing });
  if (brought) background.leftOut.push(NOT_IN_CHANNEL);
  if (!thread) background.leftOut.push("The thread, which Slack no longer shows to Kiki.");
  return { ...background, latest: thread?.at(-1)?.ts };
}

function unlessGone(error: unknown): undefined {
  if (!isSlackRefusal(error)) throw error;
}

/** In the thread, or else by DM. The person has just acted, so quiet hours do not hold it. */
export async function showTo(
  ctx: CompanyContext,
  {
    key,
    userId,
    thread,
    outline,
  }: { key: string; userId: string; thread?: Thread | null; outline?: Outline },
  message: string | Content,
): Promise<void> {
  const about = outline && subjectOf(outline);
  if (thread) return show(ctx, key, message, { ...thread, orDm: userId, about });
  await answerByDm(ctx, key, message, userId, about);
  await revise(ctx, key, message);
}

/** A form's draft gets a message only once there is something to say that no card will. */
export function saveDraft(ctx: CompanyContext, before: Draft, change: Partial<Draft>): Promise<Draft> {
  const hasEnded = change.state === "given" || change.state === "dismissed";
  return inTransaction(ctx, async (tx) => {
    const draft = await changeDraft(tx, before, {
      ...change,
      ...(hasEnded && { source: null, outline: { ...before.outline, words: "" } }),
    });
    const hasNews = draft.trouble || (draft.state === "given" && draft.verb === "propose");
    // A form may have changed its project, and with that where it may be shown.
    if (change.outline) await updateDelivery(tx, draft.key, { about: subjectOf(draft.outline) });
    if (hasNews || (await findMessage(tx, draft.key))) await showTo(tx, draft, draftMessage(tx, draft));
    // They were told that it is on its way, and have left. An edit notifies nobody.
    if (before.state === "pressed" && before.trouble && draft.state === "open") {
      const late = `${mention(draft.userId)}, *${inline(draft.outline.title)}* needs you again. Its draft says why.`;
      await showTo(tx, { ...draft, key: `${draft.key}:${Number(tx.now())}` }, late);
    }
    return draft;
  });
}
