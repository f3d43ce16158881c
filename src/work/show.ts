import type * as types from "@slack/types";
import { cardsOf } from "../../db/work.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext } from "../context.ts";
import { isFor } from "../notices/audience.ts";
import { noticeBlocks } from "../notices/notices.ts";
import { isClosed } from "../paperclip/issues.ts";
import { type Block, type Content, section } from "../slack/blocks.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline } from "../slack/text.ts";
import { buttonRows, cardBody } from "./card.ts";
import { workOf } from "./cards.ts";
import { readIssue } from "./reading.ts";
import { closingWords } from "./result.ts";
import { rightOfReader } from "./rights.ts";
import { readHoldups, waitsOf } from "./waits.ts";

/** What a flow knows of the issue beyond its card. */
export interface Additions {
  /** Why it stands still. This takes the place of the card's own words on that. */
  why?: Block[];
  buttons?: types.Button[];
  after?: Block[];
}

/** Any issue's card as it is now, for one person who may read it, with the buttons that they may press. */
export async function issueCard(
  ctx: CompanyContext,
  userId: string,
  idOrIdentifier: string,
  { why = [], buttons, after = [] }: Additions = {},
): Promise<Content> {
  const read = await readIssue(ctx, idOrIdentifier);
  if (!read)
    throw new UserError(`Paperclip has no such issue in ${ctx.company.name}. It may have been deleted.`);
  const { reading } = read;
  const holdups = await readHoldups(ctx);
  const waits = waitsOf(reading, holdups);
  const work = {
    ...(await workOf(ctx, reading)),
    waits: waits && why.length > 0 ? { ...waits, lines: [] } : waits,
  };
  const viewer = {
    right: await rightOfReader(ctx, userId, reading.id),
    follows: (await cardsOf(ctx, reading.id)).some(({ followerIds }) => followerIds.includes(userId)),
  };
  const request = holdups.notices.find(
    (notice) =>
      notice.key.startsWith("request:") &&
      notice.issueIds[0] === reading.id &&
      isFor(holdups.team, notice, userId),
  );
  return {
    text: `${inline(reading.identifier)} ${inline(reading.title)}`,
    blocks: [
      section(issueHeading(ctx, reading)),
      ...cardBody(ctx, work, { why, words: isClosed(reading.status) ? closingWords(ctx, read) : undefined }),
      ...buttonRows(ctx, work, viewer, buttons),
      ...(request ? [{ type: "divider" } as const, ...(await noticeBlocks(ctx, request, userId))] : []),
      ...after,
    ],
  };
}
