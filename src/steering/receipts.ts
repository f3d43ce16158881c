import type * as types from "@slack/types";
import { type Order, ordersOfPress } from "../../db/orders.ts";
import { sentences } from "../base/text.ts";
import { elapsed, MINUTE } from "../base/time.ts";
import type { CompanyContext } from "../context.ts";
import { mayChange } from "../slack/access.ts";
import { type Content, sections } from "../slack/blocks.ts";
import { buttonRow } from "../slack/controls.ts";
import { giveBack, givenBack } from "../slack/give-back.ts";
import { answerByDm, revise } from "../slack/outbox.ts";
import { escaped, inline } from "../slack/text.ts";
import { interruptButton, reopenWithWordsButton, takeBackButton } from "./controls.ts";
import { hasFallenShort, outcomeOf, progressOf } from "./order.ts";

// Whoever gave an order hears what became of it. What went as asked is told in passing. What waits, and what
// fell short, comes as a DM, which outlives a reload.

/** What falls short within this joins the press's first DM. Later, an edit would go unnoticed. */
const AT_THE_PRESS = 2 * MINUTE;

/** Where the order stands, as mrkdwn. It says what was seen, and no more. */
export function standingOf(order: Order): string {
  const { state, route, receipt } = order;
  const outcome = outcomeOf(order);
  const progress = progressOf(order);
  if (outcome && progress === "came_to_nothing") {
    const isChosen = ["taken_back", "joined", "undone", "not_needed"].includes(outcome.is);
    return escaped(
      sentences(
        !isChosen &&
          (receipt?.hasWords ? "Your words were not sent." : (receipt?.notDone ?? "Nothing was changed.")),
        outcome.words,
      ),
    );
  }
  if (progress === "landed") {
    const where =
      route === "comment"
        ? "Your words are on the issue."
        : "A comment would cancel the review or question that is pending, so your words are in the issue's document “Kiki's notes”.";
    const run = state.is === "run_queued" ? "Its run is queued." : "Kiki will tell you if no run begins.";
    return escaped(sentences(receipt?.done, receipt?.hasWords && where, outcome?.words ?? run));
  }
  if (state.is === "behind_run")
    return `${inline(state.agent)}'s run has not ended, so your words wait. Kiki sends them when it does.`;
  if (state.is === "interrupting") return "Kiki is stopping the run, and then sends your words.";
  if (order.failures === 0 && !receipt?.hasWords)
    return "Kiki goes on as soon as Paperclip lets it, and tells you if that fails.";
  const saved = receipt?.hasWords ? "your words, sends them" : "this, sends it";
  return `Paperclip has not confirmed it yet. Kiki has saved ${saved} once, and tells you if that fails.`;
}

function linesOf(orders: Order[]): string[] {
  return orders.flatMap((order, index) => {
    const heading = order.issueId !== orders[index - 1]?.issueId && order.receipt?.heading;
    return [heading || [], standingOf(order) || []].flat();
  });
}

function messageOf(orders: Order[], buttons: types.Button[] = []): Content {
  const lines = linesOf(orders);
  const row = buttons.length > 0 ? [buttonRow(buttons, { noticeKey: orders[0]?.receipt?.noticeKey })] : [];
  return { text: lines.slice(0, 2).join("\n"), blocks: [...sections(lines), ...row] };
}

function isWaiting(order: Order): boolean {
  return order.state.is === "behind_run" || (order.failures > 0 && progressOf(order) === "pending");
}

export function canBeTakenBack({ state }: Order): boolean {
  return state.is === "queued" || state.is === "behind_run";
}

/** The private answer to a press, about those of its orders that have no DM. */
export function replyAbout(orders: Order[]): string | undefined {
  const untold = orders.filter((order) => !isWaiting(order) && !hasFallenShort(order));
  return linesOf(untold).join("\n") || undefined;
}

export async function updateReceipt(tx: CompanyContext, before: Order, after: Order): Promise<void> {
  const { pressId, by, key } = after;
  if (!pressId || !by) return;
  const all = await ordersOfPress(tx, pressId);
  const companyId = tx.company.id;
  const buttons = [
    all.some(({ state }) => state.is === "behind_run" && state.canInterrupt) &&
      interruptButton.button(companyId, "Interrupt now", { pressId }, "primary"),
    all.some(canBeTakenBack) && takeBackButton.button(companyId, "Take back", { pressId }),
  ].flatMap((button) => button || []);
  const waiting = messageOf(all, buttons);
  if (isWaiting(after)) await answerByDm(tx, `order-waits:${pressId}`, waiting, by);
  await revise(tx, `order-waits:${pressId}`, waiting);

  const isTakenBack = outcomeOf(after)?.is === "taken_back" && before.words;
  if (outcomeOf(before) || !(hasFallenShort(after) || isTakenBack)) return;
  const isAtThePress = elapsed(after.at, tx.now()) < AT_THE_PRESS && !isTakenBack;
  const short = isAtThePress ? all.filter(hasFallenShort) : [after];
  const mayReopen =
    short.some((order) => outcomeOf(order)?.is === "closed_first") &&
    (after.receipt?.noticeKey !== undefined ||
      (await mayChange(tx, by, { issueId: after.issueId ?? undefined })));
  const reopen = mayReopen
    ? [reopenWithWordsButton.button(companyId, "Reopen with these words", { pressId })]
    : [];
  const why = messageOf(short, reopen);
  const isUnsent = short.some((order) => progressOf(order) === "came_to_nothing");
  const typed = before.words && isUnsent ? [before.words] : [];
  const messageKey = `order:${isAtThePress ? pressId : `late:${key}`}`;
  await giveBack(tx, messageKey, by, why, typed);
  await revise(tx, messageKey, givenBack(why, typed)[0] ?? why);
}
