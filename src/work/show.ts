import type * as types from "@slack/types";
import type { Snapshot } from "../../db/schema/work.ts";
import { cardsOf } from "../../db/work.ts";
import { UserError } from "../base/errors.ts";
import type { CompanyContext } from "../context.ts";
import { isFor } from "../notices/audience.ts";
import { noticeBlocks } from "../notices/notices.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { isClosed } from "../paperclip/issues.ts";
import { readLastLines } from "../paperclip/run-output.ts";
import { OTHER_PROJECT } from "../slack/access.ts";
import { type Block, type Content, context, section } from "../slack/blocks.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { inline, quoted } from "../slack/text.ts";
import { buttonRows, cardBody } from "./card.ts";
import { workOf } from "./cards.ts";
import { closingWords } from "./result.ts";
import { rightOfReader, whomToAsk } from "./rights.ts";
import { readIssue } from "./snapshot.ts";
import { readHoldups, waitsOf } from "./waits.ts";

/** What a flow knows of the issue beyond its card. */
export interface Additions {
  /** Why it stands still. */
  why?: Block[];
  /** What the agent said before it stalled, in place of its latest words. */
  quotes?: Block[];
  /** Set if it is stalled. They are for those who may steer it. */
  remedies?: types.Button[];
  after?: Block[];
}

const OUTPUT_LINES = 3;

/** Few agents comment as they go, so this says what a run is doing. It changes too often for a posted card. */
async function latestOutput({ paperclip }: CompanyContext, { liveRun }: Snapshot): Promise<Block[]> {
  if (!liveRun?.id || !liveRun.since) return [];
  const lines = await unlessUnavailable(readLastLines(paperclip, liveRun.id, OUTPUT_LINES));
  return lines ? [section(`The latest from that run:\n${quoted(lines, 600)}`)] : [];
}

/** Any issue's card as it is now, for one person who may read it, with the buttons that they may press. */
export async function issueCard(
  ctx: CompanyContext,
  userId: string,
  idOrIdentifier: string,
  { why = [], quotes, remedies, after = [] }: Additions = {},
): Promise<Content> {
  const read = await readIssue(ctx, idOrIdentifier);
  if (!read)
    throw new UserError(`Paperclip has no such issue in ${ctx.company.name}. It may have been deleted.`);
  const { snapshot } = read;
  // This is newer than the board, by which the person was let in.
  if (ctx.sight?.hiddenIds.includes(snapshot.projectId ?? "")) throw new UserError(OTHER_PROJECT);
  const holdups = await readHoldups(ctx);
  const work = {
    ...(await workOf(ctx, snapshot)),
    waits: waitsOf(snapshot, holdups, remedies !== undefined),
  };
  const viewer = {
    right: await rightOfReader(ctx, userId, snapshot.id),
    follows: (await cardsOf(ctx, snapshot.id)).some(({ followerIds }) => followerIds.includes(userId)),
  };
  const request = holdups.notices.find(
    (notice) =>
      notice.key.startsWith("request:") &&
      notice.issueIds[0] === snapshot.id &&
      isFor(holdups.team, notice, userId),
  );
  const maySteer = viewer.right === "steer";
  const words = quotes?.length ? quotes : isClosed(snapshot.status) ? closingWords(ctx, read) : undefined;
  return {
    text: `${inline(snapshot.identifier)} ${inline(snapshot.title)}`,
    blocks: [
      section(issueHeading(ctx, snapshot)),
      ...cardBody(ctx, work, {
        why: [...why, ...(remedies ? [] : await latestOutput(ctx, snapshot))],
        words,
      }),
      ...(remedies && !maySteer ? [context(await whomToAsk(ctx, { issueId: snapshot.id }))] : []),
      ...buttonRows(ctx, work, viewer, maySteer ? remedies : []),
      ...(request ? [{ type: "divider" } as const, ...(await noticeBlocks(ctx, request, userId))] : []),
      ...after,
    ],
  };
}
