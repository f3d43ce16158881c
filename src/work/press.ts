import { findMessage } from "../../db/messages.ts";
import { UserError } from "../base/errors.ts";
import { refusalForPress } from "../notices/audience.ts";
import type { Press } from "../slack/controls.ts";
import { type Glimpse, glimpseOf } from "./cards.ts";
import type { CardTarget } from "./controls.ts";
import { adoptCardsOfThread } from "./recover.ts";
import { type Right, requireRight } from "./rights.ts";

/** The issue that a button or form is for, once the person is known to have that right on it. */
export async function issueOfPress(press: Press<CardTarget>, needed: Right): Promise<Glimpse> {
  const { ctx, userId, value, noticeKey, origin } = press;
  // A card that the database has lost says who asked for the issue.
  if (value.card && origin?.channel && origin.thread && !(await findMessage(ctx, value.card)))
    await adoptCardsOfThread(ctx, origin.channel, origin.thread);
  // A deputy may act on a notice that has reached them.
  const isTheirNotice =
    noticeKey && !(await refusalForPress(ctx, userId, "change", noticeKey, { issueId: value.issueId }));
  if (!isTheirNotice) await requireRight(ctx, userId, value.issueId, needed);
  const issue = await glimpseOf(ctx, value.issueId);
  if (issue.status === "gone")
    throw new UserError("Paperclip no longer shows that issue, so nothing was changed.");
  return issue;
}
