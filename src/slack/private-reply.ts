import type * as types from "@slack/types";
import { z } from "zod";
import { ServiceError, UserError } from "../base/errors.ts";
import type { Log } from "../base/log.ts";
import { type Content, toContent } from "./blocks.ts";
import { openDirectChannel } from "./channels.ts";
import type { Slack } from "./client.ts";
import { type Reply, restamped, type Stamp } from "./controls.ts";
import { isSlackRefusal } from "./error.ts";
import { fitted, sendFitted } from "./fit.ts";
import { forSlack } from "./outgoing.ts";
import { escaped } from "./text.ts";

// What only the person who acted sees. It is sent once, and not saved.

/** Where a person acted. App Home has no channel. */
export type Origin = Pick<Stamp, "channel" | "thread">;

/** Answers in the channel or thread where they acted, or by DM where Kiki cannot write there. */
export async function replyPrivately(
  { api }: Slack,
  userId: string,
  { channel, thread }: Origin,
  reply: Reply,
): Promise<void> {
  const send = (method: string, args: object): Promise<unknown> =>
    sendFitted(toContent(reply), (body) => api.call(method, { ...args, ...body }, z.unknown()));
  try {
    if (channel) return void (await send("chat.postEphemeral", { channel, thread_ts: thread, user: userId }));
  } catch (error) {
    if (!isSlackRefusal(error)) throw error;
  }
  const dm = await openDirectChannel(api, userId);
  await send("chat.postMessage", { channel: dm, unfurl_links: false, unfurl_media: false });
}

/** Answers through a `response_url`, which reaches the person even where Kiki is no member, but expires. */
export function respondPrivately(
  respond: (
    message: Content & { response_type: "ephemeral"; replace_original?: boolean },
  ) => Promise<unknown>,
  reply: Reply,
  replace_original?: boolean,
): Promise<unknown> {
  const body = forSlack(fitted(toContent(reply))) as Content;
  return respond({ ...body, response_type: "ephemeral", replace_original });
}

/** Its message is mrkdwn of Kiki's own, so that it can mention who may. */
export class Refusal extends UserError {}

/** What to tell someone whose request failed. */
export function explainFailure(log: Log, err: unknown): string {
  if (err instanceof Refusal) return err.message;
  if (err instanceof UserError) return escaped(err.message);
  log.warn({ err }, "A request from Slack failed");
  const cause = err instanceof ServiceError ? `${escaped(err.message, 500)}.` : "The cause is in Kiki's log.";
  return `Kiki could not finish that. ${cause} Check the current state, then try again.`;
}

/** A form opens with the trigger of a press, or takes the place of the modal in which that was made. */
export type FormPlace = { triggerId: string } | { viewId: string };

/** Shows a form whose stamp also gets `inherited`, and returns how to replace what it shows. */
export async function showForm(
  { api }: Slack,
  form: types.ModalView,
  place: FormPlace,
  inherited: Origin & Pick<Stamp, "notice">,
): Promise<(replacement: types.ModalView) => Promise<void>> {
  const show = async (method: string, args: object, view: types.ModalView): Promise<string> => {
    const private_metadata = restamped(view.private_metadata ?? "{}", inherited);
    const reply = z.object({ view: z.object({ id: z.string() }) });
    return (await api.call(method, { ...args, view: { ...view, private_metadata } }, reply)).view.id;
  };
  const view_id =
    "viewId" in place
      ? await show("views.update", { view_id: place.viewId }, form)
      : await show("views.open", { trigger_id: place.triggerId }, form);
  return async (replacement) => {
    try {
      await show("views.update", { view_id }, replacement);
    } catch (error) {
      // The person closed it while it was loading.
      if (!isSlackRefusal(error, "not_found")) throw error;
    }
  };
}
