import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { findMessageAt, updateDelivery } from "../db/messages.ts";
import { findPress, forgetPress, pressesSavedBefore, revisePress, savePress } from "../db/presses.ts";
import { UserError } from "../src/base/errors.ts";
import { elapsed, HOUR, later, SECOND } from "../src/base/time.ts";
import type { CompanyContext, Kiki } from "../src/context.ts";
import { refusalForPress, seenOnNotice } from "../src/notices/audience.ts";
import { veiled } from "../src/projects/veil.ts";
import { type Block, context, section, toContent } from "../src/slack/blocks.ts";
import { isDirectChannel } from "../src/slack/channels.ts";
import {
  type Control,
  type FieldErrors,
  type Press,
  type Reply,
  stampSchema,
} from "../src/slack/controls.ts";
import { giveBack, givenBack, withTyped } from "../src/slack/give-back.ts";
import { explainFailure, type FormPlace, replyPrivately, showForm } from "../src/slack/private-reply.ts";
import { dateTime, inline } from "../src/slack/text.ts";

/** What it returns, or the message of a `UserError`, goes privately to the person who acted. */
export type PressHandler<Value> = (press: Press<Value>) => Promise<Reply | undefined>;

/** Runs while Slack waits, so it calls no service. Errors keep the form open. A slow or failing check passes. */
export type FormCheck<Value> = (
  press: Press<Value>,
) => FieldErrors | undefined | Promise<FieldErrors | undefined>;

const useSchema = z.object({
  id: z.string(),
  controlId: z.string(),
  /** The button's or the form's name, for telling the person which press is meant. */
  label: z.string(),
  title: z.string().optional(),
  userId: z.string(),
  stamp: stampSchema,
  choice: z.string().optional(),
  messageTs: z.string().optional(),
  answers: z.record(z.string(), z.string().optional()).default({}),
  selections: z.record(z.string(), z.array(z.string())).default({}),
  /** The contents of a form's text fields, which are given back if it fails. */
  typed: z.array(z.string()).default([]),
  /** Set once it has been handled, until the person has been told. */
  reply: z.custom<Reply>().optional(),
});

/** A click or a form, as it is saved. */
export type Use = z.output<typeof useSchema>;

/** What Slack offers only while the person is waiting. */
export interface Live {
  /** Tells Slack that it was received. Errors keep a form open. */
  ack(errors?: FieldErrors): Promise<void>;
  /** For a form: the field under which to say that it could not be saved. */
  errorField?: string;
  formPlace?: FormPlace;
  reply(reply: Reply): Promise<void>;
}

/** Runs once a press has been handled and answered. */
type Follower = (use: Use, reply: Reply | undefined) => Promise<void>;

/** Gets a reply to the person, through Slack or the outbox, and returns it. */
type Tell = (reply: Reply | undefined) => Promise<Reply | undefined>;

interface Registration {
  control: Control<unknown>;
  handle: PressHandler<unknown>;
  check?: FormCheck<unknown>;
}

/** Of Slack's 3 s, in which a form must also be opened. */
const WAIT_BEFORE_ACK = 1.2 * SECOND;
/** By then, the process that saved a press has taken its lock. */
const INTERRUPTED_AFTER = 5 * SECOND;
/** Later than this, the person may no longer want it. */
const FINISH_WITHIN = HOUR;
const NOT_SAVED =
  "Kiki cannot reach its database, so nothing was sent. Your text is still here: try again in a minute.";

/** Saves each press before Slack is told that it arrived, handles it, and finishes those that a crash cut short. */
export class Presses {
  private readonly registered = new Map<string, Registration>();
  private readonly followers: Follower[] = [];

  constructor(private readonly kiki: Kiki) {}

  register<Value>(control: Control<Value>, handle: PressHandler<Value>, check?: FormCheck<Value>): void {
    this.registered.set(control.id, { control, handle, check } as Registration);
  }

  afterEach(follow: Follower): void {
    this.followers.push(follow);
  }

  async receive(use: Use, live: Live): Promise<void> {
    const ctx = this.kiki.companies.find(({ company }) => company.id === use.stamp.company);
    const registration = this.registered.get(use.controlId);
    if (!ctx || !registration) {
      await live.ack();
      const why = ctx ? "That button is no longer in use" : "Kiki is not serving that company now";
      const reply = withTyped(`${why}, so nothing was changed.`, ...use.typed);
      return typedIn(reply).length > 0 ? this.giveBackUnsaved(use, reply) : live.reply(reply);
    }
    const timeUp = sleep(WAIT_BEFORE_ACK, undefined, { ref: false });
    const errors = live.errorField && (await Promise.race([checkForm(ctx, registration, use), timeUp]));
    if (errors && Object.keys(errors).length > 0) return live.ack(errors);

    const saved = registration.control.access === "read" ? undefined : save(ctx, use);
    const isLost = (await Promise.race([saved, timeUp])) === false;
    if (isLost && live.errorField) return live.ack({ [live.errorField]: NOT_SAVED });
    await live.ack();
    const handle = (): Promise<Reply | undefined> => serve(ctx, registration, use, live.formPlace);
    const tell: Tell = async (reply) => {
      if (reply) await this.answer(ctx, use, live, reply);
      return reply;
    };
    const reply = (await saved)
      ? await ctx.locks
          .exclusive(keyOf(use), () => finish(ctx, use, handle, tell))
          .catch(() => tell(keptForLater(use)))
      : await tell(await replyOf(ctx, use, handle));
    if (reply && use.choice) await resetSelect(ctx, use);
    for (const follow of this.followers) await follow(use, reply);
  }

  private async answer(ctx: CompanyContext, use: Use, live: Live, reply: Reply): Promise<void> {
    if (typedIn(reply).length === 0) return live.reply(reply).catch(() => answerInDm(ctx, use, reply));
    await answerInDm(ctx, use, reply).catch(() => this.giveBackUnsaved(use, reply));
    if (!use.stamp.channel || isDirectChannel(use.stamp.channel)) return;
    const inPlace = framed(reply, [], [context("What you wrote is in your DM with Kiki.")]);
    await live.reply(inPlace).catch((err) => ctx.log.warn({ err }, "Could not answer a form in its channel"));
  }

  /** Where there is no outbox to be had. */
  private async giveBackUnsaved({ userId }: Use, reply: Reply): Promise<void> {
    for (const part of givenBack(reply, typedIn(reply)))
      await replyPrivately(this.kiki.slack, userId, {}, part);
  }

  async finishInterrupted(): Promise<void> {
    for (const ctx of this.kiki.companies) {
      try {
        for (const row of await pressesSavedBefore(ctx, later(ctx.now(), -INTERRUPTED_AFTER))) {
          await ctx.locks.ifFree(keyOf(row), () => this.finishSaved(ctx, row.id));
        }
      } catch (err) {
        ctx.log.warn({ err }, "Could not finish the clicks and forms that were interrupted");
      }
    }
  }

  private async finishSaved(ctx: CompanyContext, id: string): Promise<void> {
    // Read anew, as whoever held its lock until now may have got further.
    const row = await findPress(ctx, id);
    if (!row) return;
    const use = useSchema.parse(row.press);
    const registration = this.registered.get(use.controlId);
    const handle = async (): Promise<Reply | undefined> => {
      if (registration && elapsed(row.savedAt, ctx.now()) < FINISH_WITHIN)
        return serve(ctx, registration, use);
      throw new UserError(
        "That is too long ago to finish now. See whether it took effect, and repeat it if needed.",
      );
    };
    await finish(ctx, use, handle, async (reply) => {
      const about = `Kiki was interrupted after you pressed *${inline(use.label)}* (${dateTime(row.savedAt)}).`;
      await answerInDm(ctx, use, reply ?? "It has now dealt with that.", about);
      return reply;
    });
  }
}

function keyOf({ id }: { id: string }): string {
  return `press:${id}`;
}

/** A choice that got only a reply has not changed its message, whose select would go on showing it. */
async function resetSelect(ctx: CompanyContext, { stamp, messageTs }: Use): Promise<void> {
  const message = await findMessageAt(ctx, stamp.channel ?? "", messageTs ?? "");
  if (!message?.content.blocks || message.dueAt) return;
  await updateDelivery(ctx, message.key, { dueAt: ctx.now() });
  ctx.wakeCourier();
}

function typedIn(reply: Reply): string[] {
  return typeof reply === "string" ? [] : (reply.typed ?? []);
}

function framed(reply: Reply, before: Block[], after: Block[] = []): Reply {
  const { text, blocks = [section(text)] } = toContent(reply);
  return { text, blocks: [...before, ...blocks, ...after] };
}

/** Away from its button, an answer must say what it is about. */
function answerInDm(
  ctx: CompanyContext,
  use: Use,
  reply: Reply,
  about = use.title && `Your form *${inline(use.title)}*`,
): Promise<void> {
  return giveBack(ctx, keyOf(use), use.userId, framed(reply, about ? [context(about)] : []), typedIn(reply));
}

async function checkForm(
  ctx: CompanyContext,
  { control, check }: Registration,
  use: Use,
): Promise<FieldErrors | undefined> {
  try {
    return await check?.(pressOf(ctx, use, control.schema.parse(use.stamp.value)));
  } catch (err) {
    ctx.log.warn({ err }, "Could not check a form");
    return undefined;
  }
}

async function save(ctx: CompanyContext, use: Use): Promise<boolean> {
  return savePress(ctx, { id: use.id, press: use, savedAt: ctx.now() }).then(
    () => true,
    (err) => {
      ctx.log.warn({ err }, "Could not save a click or a form");
      return false;
    },
  );
}

/** Throws only if the press stays saved, to be finished later. */
async function finish(
  ctx: CompanyContext,
  use: Use,
  handle: () => Promise<Reply | undefined>,
  tell: Tell,
): Promise<Reply | undefined> {
  const reply = use.reply ?? (await replyOf(ctx, use, handle));
  // It may hold the only copy of what they typed, so it must outlive a crash on its way to them.
  if (reply) await revisePress(ctx, use.id, { ...use, reply });
  await tell(reply);
  await forgetPress(ctx, use.id);
  return reply;
}

function replyOf(
  ctx: CompanyContext,
  use: Use,
  handle: () => Promise<Reply | undefined>,
): Promise<Reply | undefined> {
  return handle().catch((error) => withTyped(explainFailure(ctx.log, error), ...use.typed));
}

function keptForLater({ label }: Use): Reply {
  return `Kiki has saved that you pressed *${inline(label)}*, but cannot reach its database now. It will finish when that is back, and tell you. There is no need to press again.`;
}

async function serve(
  ctx: CompanyContext,
  { control, handle }: Registration,
  use: Use,
  formPlace?: FormPlace,
): Promise<Reply | undefined> {
  const { userId, stamp } = use;
  const value = control.schema.parse(stamp.value);
  const about =
    ctx.company.projects.length > 0 ? await control.about(value, { ctx, noticeKey: stamp.notice }) : {};
  const refusal = await refusalForPress(ctx, userId, control.access, stamp.notice, about);
  if (refusal) return withTyped(refusal, ...use.typed);
  const seen = await seenOnNotice(ctx, userId, stamp.notice);
  return veiled(seen, await handle(pressOf(seen, use, value, formPlace)));
}

function pressOf(ctx: CompanyContext, use: Use, value: unknown, formPlace?: FormPlace): Press<unknown> {
  const { id, userId, choice, answers, selections } = use;
  const { notice, channel, thread, page } = use.stamp;
  const openForm: Press<unknown>["openForm"] = async (form) => {
    if (!formPlace) throw new UserError("The form can no longer be opened. Press the button again.");
    const replace = await showForm(ctx.slack, await veiled(ctx, form), formPlace, {
      notice,
      channel,
      thread,
    });
    return async (replacement) => replace(await veiled(ctx, replacement));
  };
  const origin = { channel, thread };
  return { id, ctx, userId, value, noticeKey: notice, origin, choice, page, answers, selections, openForm };
}
