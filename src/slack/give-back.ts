import { withoutSecrets } from "../base/secrets.ts";
import type { CompanyContext } from "../context.ts";
import {
  type Block,
  type Content,
  context,
  plainSection,
  SECTION_LIMIT,
  section,
  toContent,
} from "./blocks.ts";
import { paginate } from "./commands/paging.ts";
import type { Reply } from "./controls.ts";
import { answerByDm } from "./outbox.ts";

// What someone typed and Kiki did not use may have no other copy. Slack may never show an ephemeral message,
// and forgets it on a reload, so such words go by DM, through the outbox.

/** Sends a person's words back, once for each key, after `why`: mrkdwn that says what was not done. */
export async function giveBack(
  ctx: CompanyContext,
  key: string,
  userId: string,
  why: Reply,
  typed: readonly string[],
): Promise<void> {
  for (const [index, part] of givenBack(why, typed).entries())
    await answerByDm(ctx, index === 0 ? key : `${key}:${index + 1}`, part, userId);
}

/** For a form's handler to return in place of calling `giveBack`, which is then done for it. */
export function withTyped(why: Reply, ...texts: (string | undefined)[]): Reply {
  const typed = texts.flatMap((text) => text || []);
  return typed.length === 0 ? why : { ...toContent(why), typed };
}

/** As many messages as hold all the words. */
export function givenBack(why: Reply, typed: readonly string[]): Content[] {
  const { text, blocks = [section(text)] } = toContent(why);
  const words: Block[] = typed.flatMap(inSections).map((one) => plainSection(one));
  const all = words.length > 0 ? [...blocks, context("What you wrote:"), ...words] : blocks;
  return paginate(all).map((page) => ({ text, blocks: page }));
}

/** The rest if it fits, or else up to a space near the limit, or else up to the limit without splitting an emoji. */
const SECTION = new RegExp(
  String.raw`.{1,${SECTION_LIMIT}}$|.{${SECTION_LIMIT - 200},${SECTION_LIMIT - 1}}\s|.{${SECTION_LIMIT - 1}}[\udc00-\udfff]?`,
  "gs",
);

/** Secrets are hidden before the text is split, since half of one cannot be recognised. */
function inSections(text: string): string[] {
  return withoutSecrets(text.trim()).match(SECTION) ?? [];
}
