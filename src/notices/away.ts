import type * as types from "@slack/types";
import { z } from "zod";
import { type Absence, currentAbsences, deleteAbsence, saveAbsence } from "../../db/absences.ts";
import { recordAudit } from "../../db/audit.ts";
import { messagesUnder } from "../../db/messages.ts";
import { UserError } from "../base/errors.ts";
import { andList } from "../base/text.ts";
import { DAY, elapsed, formatUtc, SECOND } from "../base/time.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { refusalFor, standInsOf } from "../slack/access.ts";
import { actions, input, plainText, section, toContent } from "../slack/blocks.ts";
import type { CommandRequest } from "../slack/commands/subcommand.ts";
import { Control, type FieldErrors, type Press, type Reply } from "../slack/controls.ts";
import { postOnce } from "../slack/outbox.ts";
import { dateTime, inline, mention } from "../slack/text.ts";
import { tellNews } from "./notices.ts";

// `/kiki away`. A person is away from all their companies at once, and hands on only the rights they have.
// Each company's channel is told, and that message is the record that outlives the database.

export const awayForm = new Control("away_form", "read", z.null());
export const backButton = new Control("away_end", "read", z.null());

const LONGEST = 365 * DAY;
const ENDINGS = ["off", "end", "back", "stop", "cancel"];

const RECORD = "absence:";
/** One that has ended lasts until the moment of its end. */
const recordSchema = z.object({
  userId: z.string(),
  userName: z.string(),
  standInId: z.string(),
  until: z.coerce.date(),
  at: z.number(),
});

type Companies = readonly CompanyContext[];

export async function awayCommand(
  served: Companies,
  { ctx, userId, args, openForm }: CommandRequest,
): Promise<Reply | undefined> {
  if (ENDINGS.includes(args.toLowerCase())) return comeBack(served, userId);
  const absence = await absenceOf(ctx, userId);
  await openForm?.(formFor(ctx, absence));
  return undefined;
}

function formFor(ctx: CompanyContext, absence?: Absence): types.ModalView {
  const intro = absence
    ? `You are away until ${dateTime(absence.until)}. Change that here, or end it with \`/kiki away off\`.`
    : "Until you are back, Kiki writes to someone else in your place, and they may do all that you may.";
  return awayForm.form(ctx.company.id, null, {
    title: "While you are away",
    submit: "Hand over",
    blocks: [
      section(intro),
      input("until", "Away until", {
        type: "datetimepicker",
        ...(absence && { initial_date_time: Math.floor(absence.until.getTime() / SECOND) }),
      }),
      input("stand_in", "Who stands in?", {
        type: "users_select",
        placeholder: plainText("Choose a colleague", 150),
        ...(absence && { initial_user: absence.standInId }),
      }),
    ],
  });
}

export async function checkAway({ ctx, userId, answers }: Press<null>): Promise<FieldErrors | undefined> {
  const span = elapsed(ctx.now(), new Date(answers.until ?? ""));
  const standInId = answers.stand_in ?? "";
  if (!(span > 0)) return { until: "Choose a time that is still to come." };
  if (span > LONGEST) return { until: "Choose a time within a year. For longer, change kiki.yaml." };
  if (standInId === userId) return { stand_in: "Choose someone other than yourself." };
  if (standInsOf(await currentAbsences(ctx, ctx.now()), standInId).includes(userId))
    return { stand_in: "They are away too, and you stand in for them. Choose someone who is here." };
  return undefined;
}

export async function goAway(served: Companies, press: Press<null>): Promise<Reply> {
  const { ctx, userId, answers } = press;
  // The check before the form closed is skipped when it is slow.
  const [error] = Object.values((await checkAway(press)) ?? {});
  if (error) throw new UserError(`${error} Nothing was changed.`);
  const [person, standIn] = await Promise.all([userId, answers.stand_in ?? ""].map(ctx.slack.people.get));
  if (!person || standIn?.standing !== "member") {
    throw new UserError(
      `${standIn?.name} is no full member of this workspace, so cannot stand in. Nothing was changed: type /kiki away again.`,
    );
  }
  const until = new Date(answers.until ?? "");
  const before = await absenceOf(ctx, userId);
  const refusals = await Promise.all(served.map((one) => refusalFor(one, userId, "read")));
  const companies = served.filter((_, index) => !refusals[index]);
  for (const one of companies) {
    await inTransaction(one, async (tx) => {
      const detail = `${person.name} is away until ${formatUtc(until)}. ${standIn.name} stands in, with their notices and rights.`;
      await recordAudit(tx, { actor: userId, action: "away.began", detail });
      const absence = { userId, userName: person.name, standInId: standIn.id, until };
      await saveAbsence(tx, absence);
      await postRecord(
        tx,
        absence,
        `${inline(person.name)} is away until ${dateTime(until)}. ${inline(standIn.name)} stands in.`,
      );
    });
  }
  const names = andList(companies.map(({ company }) => inline(company.name)));
  if (before && before.standInId !== standIn.id) await tellOfEnd(ctx, before);
  await tellNews(
    ctx,
    `away:${userId}:${press.id}`,
    `*You stand in for ${mention(userId)}* until ${dateTime(until)}. What Kiki would ask of them about the agents of ${names} comes to you, and you may do all that they may.`,
    { audience: { userId: standIn.id, only: true } },
  );
  const next = standInsOf(await currentAbsences(ctx, ctx.now()), standIn.id).at(-1);
  const text = `You are away from ${names} until ${dateTime(until)}. ${mention(standIn.id)} gets your notices and your rights until then.${next ? ` While they are away too, ${mention(next)} does.` : ""}`;
  return { text, blocks: [section(text), actions(backButton.button(ctx.company.id, "I'm back", null))] };
}

export async function comeBack(served: Companies, userId: string): Promise<Reply> {
  let ended: Absence | undefined;
  for (const ctx of served) {
    const absence = await absenceOf(ctx, userId);
    if (!absence) continue;
    await inTransaction(ctx, async (tx) => {
      await deleteAbsence(tx, userId);
      const detail = `${absence.userName} is back early. Nobody stands in for them any more.`;
      await recordAudit(tx, { actor: userId, action: "away.ended", detail });
      await postRecord(tx, { ...absence, until: tx.now() }, inline(detail));
      if (!ended) await tellOfEnd(tx, absence);
    });
    ended = absence;
  }
  if (!ended) return "You are not marked as away. `/kiki away` does that.";
  return `Welcome back. Your notices come to you again, and ${mention(ended.standInId)} no longer stands in.`;
}

async function postRecord(ctx: CompanyContext, absence: Absence, words: string): Promise<void> {
  const { userId, userName, standInId, until } = absence;
  const at = ctx.now().getTime();
  const payload = { userId, userName, standInId, until: until.getTime(), at };
  await postOnce(ctx, `${RECORD}${userId}:${at}`, { ...toContent(words), payload });
}

/** At start. An old backup could otherwise give rights back to someone who no longer stands in. */
export async function recoverAbsences(ctx: CompanyContext): Promise<void> {
  const known = await currentAbsences(ctx, ctx.now());
  const records = (await messagesUnder(ctx, RECORD))
    .flatMap(({ content }) => recordSchema.safeParse(content.payload).data ?? [])
    .sort((a, b) => a.at - b.at);
  const newest = new Map(records.map(({ at: _, ...absence }) => [absence.userId, absence]));
  for (const [userId, absence] of newest) {
    const own = known.find((one) => one.userId === userId);
    const isKnown = own
      ? own.standInId === absence.standInId && elapsed(own.until, absence.until) === 0
      : absence.until <= ctx.now();
    if (!isKnown) await saveAbsence(ctx, absence);
  }
}

function tellOfEnd(ctx: CompanyContext, { userId, standInId }: Absence): Promise<void> {
  const key = `away-ended:${userId}:${ctx.now().getTime()}`;
  const audience = { userId: standInId, only: true };
  return tellNews(ctx, key, `You no longer stand in for ${mention(userId)}.`, { audience });
}

async function absenceOf(ctx: CompanyContext, userId: string): Promise<Absence | undefined> {
  return (await currentAbsences(ctx, ctx.now())).find((absence) => absence.userId === userId);
}
