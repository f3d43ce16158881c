import { changeNotice, listStanding, type NoticeRow } from "../../db/notices.ts";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { type Belonging, belongingOf, soleProject } from "../projects/belonging.ts";
import { veiled } from "../projects/veil.ts";
import { seenBy, seenWith } from "../slack/access.ts";
import type { Block } from "../slack/blocks.ts";
import { accessOf, subjectOf } from "../slack/controls.ts";

// Whose a notice is, which of its buttons are not for them, and what it may name.

type Stored = Pick<NoticeRow, "key" | "content">;
type Pressable = { action_id?: string; value?: string };

/** While Paperclip cannot say, what was known `before` holds. */
export async function withBelonging(
  ctx: CompanyContext,
  notice: Stored,
  before?: Stored,
): Promise<Stored["content"]> {
  const { about, ...plain } = notice.content;
  if (ctx.company.projects.length === 0) return plain;
  const { belonging = [], beyondOwners = [] } =
    (await unlessUnavailable(place(ctx, notice))) ?? before?.content ?? {};
  const content = { ...notice.content, belonging, beyondOwners };
  return veiled(await seenByAudience(ctx, content), content);
}

async function place(
  ctx: CompanyContext,
  { key, content }: Stored,
): Promise<{ belonging: Belonging; beyondOwners: string[] }> {
  const belonging = await belongingOf(ctx, content.about);
  const projectId = soleProject(belonging);
  const beyondOwners: string[] = [];
  for (const button of projectId ? pressablesOf(content) : []) {
    if (["read", "member"].includes(accessOf(button))) continue;
    const about = await subjectOf(button, { ctx, noticeKey: key });
    // The notice itself may not be stored yet.
    const own = await belongingOf(
      ctx,
      about.incident === key ? { ...about, incident: undefined, projectId } : about,
    );
    if (soleProject(own) !== projectId) beyondOwners.push(button.action_id ?? "");
  }
  return { belonging, beyondOwners };
}

function pressablesOf({ blocks, buttons }: Stored["content"]): Pressable[] {
  const inBlocks = (blocks as Block[]).flatMap((block) =>
    block.type === "actions" ? block.elements.map((one) => ({ value: block.block_id, ...one })) : [],
  );
  return [...inBlocks, ...(buttons as Pressable[])];
}

/** Leads and approvers may read everything in a DM. Owners and addressees may not. */
export async function seenByAudience(
  ctx: CompanyContext,
  { audience, belonging }: Stored["content"],
): Promise<CompanyContext> {
  if (soleProject(belonging)) return seenWith(ctx, belonging);
  return typeof audience === "string"
    ? { ...ctx, sight: undefined }
    : seenBy(ctx, audience.userId, belonging);
}

/** Gives each notice whose issue has moved to its new project, without waiting for its flow to raise it again. */
export async function rehomeNotices(ctx: CompanyContext): Promise<void> {
  for (const notice of await listStanding(ctx, {})) {
    const { about, belonging = [] } = notice.content;
    if (!about || fingerprint(await belongingOf(ctx, about)) === fingerprint(belonging)) continue;
    await changeNotice(ctx, notice.key, {
      content: await withBelonging(ctx, notice, notice),
      raisedHash: "",
    });
    ctx.wakeCourier();
  }
}
