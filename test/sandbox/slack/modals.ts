import type { Backend } from "./backend.ts";
import type { View } from "./block-kit.ts";
import { type Entry, fillIn } from "./controls.ts";
import { applyAck, sendInteractive } from "./envelopes.ts";
import { team } from "./installation.ts";
import type { Ack } from "./socket-mode.ts";
import type { User } from "./workspace.ts";

export async function submitModal(
  slack: Backend,
  user: User,
  view: View,
  entries: Record<string, Entry>,
): Promise<Ack & { errors?: Record<string, string> }> {
  if (!view.submit) throw new Error("The modal has no submit button");
  const state = { values: fillIn(view, entries) };
  const ack = await sendInteractive(slack, user, {
    type: "view_submission",
    view: { ...view, team_id: team.id, state },
    response_urls: [],
  });
  const action = ack.payload?.response_action;
  if (action === "errors") {
    const errors = ack.payload?.errors as Record<string, string>;
    const stray = Object.keys(errors).find((name) => !(name in state.values));
    if (stray) throw new Error(`The form has no field ${stray} under which to show an error`);
    return { ...ack, errors };
  }
  if (action === "update" || action === "push")
    applyAck(slack, ack, () => slack.views.update(view.id, ack.payload?.view));
  else if (slack.views.modals.get(user.id) === view) slack.views.modals.delete(user.id);
  return ack;
}

export async function closeModal(slack: Backend, user: User, view: View): Promise<void> {
  slack.views.modals.delete(user.id);
  if (view.notify_on_close)
    await sendInteractive(slack, user, {
      type: "view_closed",
      view: { ...view, team_id: team.id },
      is_cleared: false,
    });
}
