import {
  addMessage,
  markUnposted,
  type NewMessage,
  noteSubject,
  reviseMessage,
  updateDelivery,
} from "../../db/messages.ts";
import type { Place, Subject } from "../../db/schema/messages.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import { type Content, toContent } from "./blocks.ts";
import { isDirectChannel } from "./channels.ts";
import { afterQuietHours } from "./quiet-hours.ts";

// These functions only save. The courier delivers each key exactly once, whenever Slack lets it.

export type { Place };

function revisionOf(message: string | Content): { content: Content; contentHash: string } {
  const content = toContent(message);
  return { content, contentHash: fingerprint(content) };
}

function addressOf({ company }: CompanyContext, place: Place): Partial<NewMessage> {
  if (place === "channel") return { channelId: company.channelId };
  if (!("threadTs" in place)) return place;
  return { channelId: place.channelId, threadTs: place.threadTs, userId: place.orDm, about: place.about };
}

/** Marks a shared place with the issue, so that a private one's words are withheld there. A DM is not marked, so a deputy hears back. */
export function saidOf(issueId: string | null, place: Place): Place {
  const isShared =
    place !== "channel" && ("onlyIn" in place || ("channelId" in place && !isDirectChannel(place.channelId)));
  return issueId && isShared ? { ...place, about: { ...place.about, issueId } } : place;
}

async function add(
  ctx: CompanyContext,
  key: string,
  message: string | Content,
  place: Place,
  groupKey?: string,
  atOnce = false,
): Promise<boolean> {
  const now = ctx.now();
  const isDm = place !== "channel" && "userId" in place;
  const dueAt = isDm && !atOnce ? afterQuietHours(ctx.company, now) : now;
  const added = await addMessage(ctx, {
    key,
    groupKey,
    ...addressOf(ctx, place),
    ...revisionOf(message),
    dueAt,
    createdAt: now,
  });
  if (added) ctx.wakeCourier();
  else if (place !== "channel" && place.about && ctx.company.projects.length > 0)
    await noteSubject(ctx, key, place.about);
  return added;
}

/** Posts under a key once; later calls with that key do nothing. Returns whether it was new. */
export function postOnce(
  ctx: CompanyContext,
  key: string,
  message: string | Content,
  place: Place = "channel",
): Promise<boolean> {
  return add(ctx, key, message, place);
}

/** Posts under a key once, and from then on updates that message in place when its content differs. */
export async function show(
  ctx: CompanyContext,
  key: string,
  message: string | Content,
  place: Place = "channel",
): Promise<void> {
  if (!(await add(ctx, key, message, place))) await revise(ctx, key, message);
}

/** `show`, for one of a notice's messages. Quiet hours have been thought of, so a DM goes at once. */
export async function showInGroup(
  ctx: CompanyContext,
  groupKey: string,
  key: string,
  message: string | Content,
  place: Place,
): Promise<void> {
  if (!(await add(ctx, key, message, place, groupKey, true))) await revise(ctx, key, message);
}

/** `postOnce`, for the result of what a person has just done. They are awake, so quiet hours do not hold it. */
export async function answerByDm(
  ctx: CompanyContext,
  key: string,
  message: string | Content,
  userId: string,
  about?: Subject,
): Promise<void> {
  await add(ctx, key, message, { userId, about }, undefined, true);
}

/** Updates the message under a key, if there is one. */
export async function revise(ctx: CompanyContext, key: string, message: string | Content): Promise<void> {
  if (await reviseMessage(ctx, key, revisionOf(message), ctx.now())) ctx.wakeCourier();
}

/** Posts a delivered message anew: it was deleted, or cannot be edited. */
export async function repost(ctx: CompanyContext, key: string): Promise<void> {
  await markUnposted(ctx, key, ctx.now());
  ctx.wakeCourier();
}

/** For a card whose channel has changed. Among projects, delivery also takes its words out of the old one. */
export async function relocate(ctx: CompanyContext, key: string, about: Subject): Promise<void> {
  if (ctx.company.projects.length === 0) return repost(ctx, key);
  await noteSubject(ctx, key, about);
  await updateDelivery(ctx, key, { dueAt: ctx.now() });
  ctx.wakeCourier();
}
