import type { App, BlockAction, MessageShortcut, RespondFn } from "@slack/bolt";
import { z } from "zod";
import { fingerprint } from "../src/base/fingerprint.ts";
import { shorten } from "../src/base/text.ts";
import { SECOND } from "../src/base/time.ts";
import type { Kiki } from "../src/context.ts";
import { channelsOf } from "../src/projects/sight.ts";
import { refusalFor } from "../src/slack/access.ts";
import { actions, OPEN_LINK, plainText, section } from "../src/slack/blocks.ts";
import { TURN_PAGE } from "../src/slack/commands/paging.ts";
import {
  type Access,
  Control,
  controlIdOf,
  MORE_MENU,
  menuItemSchema,
  type Reply,
  readStamp,
  type ShortcutUse,
} from "../src/slack/controls.ts";
import { forSlack } from "../src/slack/outgoing.ts";
import {
  explainFailure,
  type Origin,
  replyPrivately,
  respondPrivately,
  showForm,
} from "../src/slack/private-reply.ts";
import type { Live, Presses, Use } from "./presses.ts";

// Turns what Slack sends for a click, a form or a shortcut into a press.

const optionSchema = z.object({ value: z.string(), text: z.object({ text: z.string() }) });

/** The state of any kind of button, menu or field. */
const elementSchema = z.object({
  type: z.string(),
  text: z.object({ text: z.string() }).optional(),
  value: z.string().nullish(),
  selected_option: optionSchema.nullish(),
  selected_options: z.array(optionSchema).optional(),
  selected_user: z.string().nullish(),
  selected_users: z.array(z.string()).optional(),
  selected_date: z.string().nullish(),
  selected_time: z.string().nullish(),
  selected_date_time: z.number().nullish(),
});

type Element = z.output<typeof elementSchema>;

export function listenForControls(app: App, kiki: Kiki, presses: Presses): void {
  app.action<BlockAction>(/./, async ({ ack, action, body, respond }) => {
    if (TURN_PAGE.test(action.action_id)) return;
    const element = elementSchema.parse(action);
    const chosen = element.selected_option;
    const item =
      action.action_id === MORE_MENU ? menuItemSchema.parse(JSON.parse(chosen?.value ?? "")) : undefined;
    const controlId = item?.[0] ?? controlIdOf(action.action_id);
    // Slack wants even a link acknowledged.
    if (controlId === OPEN_LINK) return ack();

    const modal = body.view?.type === "modal" ? body.view : undefined;
    const { channel, thread } = modal
      ? readStamp(modal.private_metadata)
      : { channel: body.channel?.id, thread: threadOf(body.container.message_ts, body.container.thread_ts) };
    const use: Use = {
      id: fingerprint([body.user.id, body.trigger_id]),
      controlId,
      label: (element.text ?? chosen?.text)?.text ?? controlId,
      userId: body.user.id,
      stamp: {
        ...readStamp(element.value ?? action.block_id),
        ...(item && { value: item[1] }),
        channel,
        thread,
      },
      choice: item ? undefined : singleAnswer({ ...element, value: undefined }),
      messageTs: body.container.message_ts,
      answers: {},
      selections: {},
      typed: [],
    };
    await presses.receive(use, {
      ack: () => ack(),
      formPlace: modal ? { viewId: modal.id } : { triggerId: body.trigger_id },
      reply: replier(kiki, use.userId, use.stamp, body.response_url ? respond : undefined),
    });
  });

  app.view(/./, async ({ ack, body, view }) => {
    const fields = Object.entries(view.state.values).flatMap(([name, elements]) =>
      elements[name] ? [{ name, element: elementSchema.parse(elements[name]) }] : [],
    );
    const use: Use = {
      id: fingerprint([view.id, view.private_metadata]),
      controlId: view.callback_id,
      label: view.submit?.text ?? view.title.text,
      title: view.title.text,
      userId: body.user.id,
      stamp: readStamp(view.private_metadata),
      answers: Object.fromEntries(fields.map(({ name, element }) => [name, singleAnswer(element)])),
      selections: Object.fromEntries(
        fields.flatMap(({ name, element: { selected_options, selected_users } }) => {
          const chosen = selected_options?.map(({ value }) => value) ?? selected_users;
          return chosen ? [[name, chosen]] : [];
        }),
      ),
      typed: fields.flatMap(({ element: { type, value } }) => (type === "plain_text_input" && value) || []),
    };
    await presses.receive(use, {
      ack: (errors) => (errors ? ack(forSlack({ response_action: "errors", errors })) : ack()),
      errorField: fields.at(-1)?.name,
      reply: replier(kiki, use.userId, use.stamp),
    });
  });
}

function singleAnswer(element: Element): string | undefined {
  const { value, selected_option, selected_user, selected_date, selected_time, selected_date_time } = element;
  if (selected_date_time) return new Date(selected_date_time * SECOND).toISOString();
  return value ?? selected_option?.value ?? selected_user ?? selected_date ?? selected_time ?? undefined;
}

/** The first message of a thread is read in the channel. */
function threadOf(ts: string | undefined, threadTs: string | undefined): string | undefined {
  return threadTs === ts ? undefined : threadTs;
}

/** An answer through a `response_url` appears in the channel, also where the press was in a thread. */
function replier(kiki: Kiki, userId: string, origin: Origin, respond?: RespondFn): Live["reply"] {
  return async (reply) => {
    const inPrivate = (): Promise<void> => replyPrivately(kiki.slack, userId, origin, reply);
    if (!respond || origin.thread) return inPrivate();
    await respondPrivately(respond, reply, false).catch(inPrivate);
  };
}

const messageSchema = z.object({
  text: z.string(),
  channelId: z.string(),
  ts: z.string(),
  threadTs: z.string().optional(),
  user: z.string().optional(),
  fileIds: z.array(z.string()).optional(),
});
const filesSchema = z.array(z.object({ id: z.string() })).catch([]);

/** A button's value holds 2,000 characters, and JSON can double the text. */
const CARRIED_TEXT = 750;

export function listenForShortcut(
  app: App,
  kiki: Kiki,
  presses: Presses,
  { id, access }: { id: string; access: Access },
  handle: (use: ShortcutUse) => Promise<Reply | undefined>,
): void {
  const companyButton = new Control(`${id}_for`, access, messageSchema);
  presses.register(companyButton, (press) => handle({ ...press, message: press.value }));

  async function serve(body: MessageShortcut): Promise<Reply | undefined> {
    const { text = "", ts, thread_ts: threadTs, user, files } = body.message;
    const fileIds = filesSchema.parse(files).map((file) => file.id);
    const [userId, channel] = [body.user.id, body.channel.id];
    const message = messageSchema.parse({ text, ts, threadTs, channelId: channel, user, fileIds });
    const openForm: ShortcutUse["openForm"] = (form) =>
      showForm(kiki.slack, form, { triggerId: body.trigger_id }, { channel, thread: threadOf(ts, threadTs) });
    const refusals = await Promise.all(kiki.companies.map((ctx) => refusalFor(ctx, userId, access)));
    const allowed = kiki.companies.filter((_, index) => !refusals[index]);
    const inChannel = allowed.filter((one) => channelsOf(one).includes(channel));
    const [ctx] = [inChannel, allowed].find(({ length }) => length === 1) ?? [];
    if (ctx) return handle({ ctx, userId, message, openForm });
    if (!allowed[0]) return refusals[0];

    const carried = { ...message, text: shorten(text, CARRIED_TEXT) };
    await openForm({
      type: "modal",
      title: plainText("Which company?", 24),
      private_metadata: JSON.stringify({ company: allowed[0].company.id }),
      blocks: [
        section("Whose agents is this for?"),
        ...allowed.map(({ company }) => actions(companyButton.button(company.id, company.name, carried))),
      ],
    });
    return undefined;
  }

  app.shortcut<MessageShortcut>(id, async ({ ack, body, respond }) => {
    await ack();
    const reply = await serve(body).catch((error) => explainFailure(kiki.log, error));
    const origin = { channel: body.channel.id, thread: threadOf(body.message.ts, body.message.thread_ts) };
    if (reply) await replier(kiki, body.user.id, origin, respond)(reply);
  });
}
