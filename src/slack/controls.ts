import { randomBytes } from "node:crypto";
import type * as types from "@slack/types";
import { z } from "zod";
import { fingerprint } from "../base/fingerprint.ts";
import type { CompanyContext } from "../context.ts";
import { type Subject, subjectIn } from "../projects/belonging.ts";
import { actions, type Block, type Content, plainText } from "./blocks.ts";

/**
 * Who may use a control or a command: see `refusalFor`. "answer" is only for those whom its notice is for.
 * "member" is for all who may read, like "read", but changes something, so its press is saved.
 */
export type Access = "read" | "member" | "change" | "decide" | "answer";

/** Shown only to the person who acted. A string is mrkdwn. For `typed`, see `withTyped`. */
export type Reply = string | (Content & { typed?: string[] });

/** A person's use of a button, a select or a form, after Kiki has checked that they may. */
export interface Press<Value> {
  /** After a crash, a press is handled again under the same id. Key any write that must not repeat on it. */
  id: string;
  ctx: CompanyContext;
  userId: string;
  value: Value;
  /** The notice that the control was on, or from which its form was opened. */
  noticeKey?: string;
  /** Where in Slack it was pressed, or its form was opened. */
  origin?: { channel?: string; thread?: string };
  /** The chosen option of a select. */
  choice?: string;
  /** The page that was asked for in a reader: see `readAll`. */
  page?: number;
  /** A form's single answers, by the names of its fields. A date with a time is in ISO format. */
  answers: Record<string, string | undefined>;
  /** What was chosen in a form's checkboxes and multi-selects. */
  selections: Record<string, string[] | undefined>;
  /** Opens a form. Slack allows that for only 3 s, so do slow work afterwards, and then replace it. */
  openForm(view: types.ModalView): Promise<(replacement: types.ModalView) => Promise<void>>;
}

/** The use of a shortcut on a message. Its `text` is as Slack stores it: mrkdwn, with entities. */
export interface ShortcutUse extends Pick<Press<unknown>, "ctx" | "userId" | "openForm"> {
  message: {
    text: string;
    channelId: string;
    ts: string;
    threadTs?: string;
    user?: string;
    fileIds?: string[];
  };
}

/** Why a form cannot be accepted, by the names of its fields. */
export type FieldErrors = Record<string, string>;

/** The ids of the manifest's message shortcuts. */
export const MAKE_RULE = "make_rule";
export const GIVE_TO_AGENT = "give_to_agent";

/** What a control carries through Slack: in a button's value, a select's block id, or a form's metadata. */
export const stampSchema = z.object({
  company: z.string(),
  value: z.unknown().optional(),
  notice: z.string().optional(),
  page: z.int().min(1).optional(),
  /** Where a form was opened. Its submission names no channel. */
  channel: z.string().optional(),
  thread: z.string().optional(),
});

export type Stamp = z.output<typeof stampSchema>;

export function readStamp(text: string): Stamp {
  return stampSchema.parse(JSON.parse(text));
}

export function restamped(text: string, more: Partial<Stamp>): string {
  return JSON.stringify({ ...JSON.parse(text), ...more });
}

/** Lets a button that was stored as JSON be traced to who may press it. */
const controlsById = new Map<string, Control<unknown>>();

type Pressed = Pick<Press<unknown>, "ctx" | "noticeKey">;

/** A button, select or form. It carries its company and a value, so any process can serve it. */
export class Control<Value> {
  constructor(
    readonly id: string,
    readonly access: Access,
    readonly schema: z.ZodType<Value>,
    /** What it acts on or shows, which says whose it is. Default: the ids in its value. */
    readonly about: (value: NoInfer<Value>, press: Pressed) => Subject | Promise<Subject> = subjectIn,
  ) {
    controlsById.set(id, this as Control<unknown>);
  }

  button(companyId: string, label: string, value: Value, style?: "primary" | "danger"): types.Button {
    return {
      type: "button",
      action_id: this.id,
      text: plainText(label, 75),
      value: stamp(companyId, value),
      ...(style && { style }),
    };
  }

  /** A row that begins with a select. Slack allows its value about 170 characters of JSON. */
  selectRow(
    companyId: string,
    placeholder: string,
    value: Value,
    options: types.PlainTextOption[],
    ...rest: types.ActionsBlockElement[]
  ): types.ActionsBlock {
    return {
      ...actions({ ...select(placeholder, options), action_id: this.id }, ...rest),
      block_id: stamp(companyId, value),
    };
  }

  form(
    companyId: string,
    value: Value,
    view: { title: string; submit: string; blocks: Block[] },
  ): types.ModalView {
    return {
      type: "modal",
      callback_id: this.id,
      private_metadata: stamp(companyId, value),
      title: plainText(view.title, 24),
      submit: plainText(view.submit, 24),
      close: plainText("Cancel", 24),
      blocks: view.blocks,
    };
  }
}

function stamp(company: string, value: unknown): string {
  return JSON.stringify({ company, value });
}

/** An action id without the number that `actions` gives to a repeat. */
export function controlIdOf(actionId: string): string {
  return actionId.replace(/#\d+$/, "");
}

/** Who may press a button. Anyone may follow a link. */
export function accessOf({ action_id = "" }: { action_id?: string }): Access {
  return controlsById.get(controlIdOf(action_id))?.access ?? "read";
}

/** What a stored button, or a select with its row's `block_id` as the value, is about. */
export async function subjectOf(
  { action_id = "", value }: { action_id?: string; value?: string },
  press: Pressed,
): Promise<Subject> {
  const control = controlsById.get(controlIdOf(action_id));
  const parsed = value ? control?.schema.safeParse(readStamp(value).value) : undefined;
  return control && parsed?.success ? control.about(parsed.data, press) : {};
}

/** The block with its buttons and selects marked as those of a notice. */
export function onNotice<Marked extends Block>(block: Marked, notice: string): Marked {
  const marked = <Element extends { type: string; value?: string }>(element: Element): Element =>
    element.type === "button" && element.value
      ? { ...element, value: restamped(element.value, { notice }) }
      : element;
  if (block.type === "section" && block.accessory) return { ...block, accessory: marked(block.accessory) };
  if (block.type !== "actions") return block;
  const stamped = block.block_id?.startsWith("{") && { block_id: restamped(block.block_id, { notice }) };
  return { ...block, ...stamped, elements: block.elements.map(marked) };
}

export const BLOCK_ID_LIMIT = 255;
const stampedBlockSchema = z.object({ block_id: z.string().startsWith("{") });

/** Slack goes on showing a select's last choice, which cannot be chosen again, until its block has a new id. */
export function withFreshSelects<Drawn>(blocks: Drawn[]): Drawn[] {
  const drawing = randomBytes(3).toString("hex");
  return blocks.map((block) => {
    const stamped = stampedBlockSchema.safeParse(block).data?.block_id;
    const block_id = stamped && JSON.stringify({ ...JSON.parse(stamped), n: drawing });
    return block_id && block_id.length <= BLOCK_ID_LIMIT ? { ...block, block_id } : block;
  });
}

export const MORE_MENU = "more";
const MENU_ITEMS = 5;
const OPTION_VALUE_LIMIT = 150;

/** An item of the ⋯ menu holds a control's id and value. The rest of its stamp is in the block id. */
export const menuItemSchema = z.tuple([z.string(), z.unknown()]);

/** A row that fits a phone: buttons past `shown` fold into a ⋯ menu, as far as that can hold them. */
export function buttonRow(
  buttons: types.Button[],
  { noticeKey, shown = 4 }: { noticeKey?: string; shown?: number } = {},
): types.ActionsBlock {
  const folded = buttons
    .slice(shown)
    .filter((button) => menuItem(button).value.length <= OPTION_VALUE_LIMIT)
    .slice(-MENU_ITEMS);
  const row = actions(...buttons.filter((button) => !folded.includes(button)));
  if (folded.length > 0) {
    const stamped = folded.find(({ value }) => value)?.value;
    row.elements.push({ type: "overflow", action_id: MORE_MENU, options: folded.map(menuItem) });
    // The fingerprint keeps the block ids of one message apart.
    if (stamped) row.block_id = stamp(readStamp(stamped).company, fingerprint(folded, 8));
  }
  return noticeKey ? onNotice(row, noticeKey) : row;
}

function menuItem({
  text,
  action_id = "",
  value,
  url,
}: types.Button): types.PlainTextOption & { value: string } {
  const item = [controlIdOf(action_id), value ? readStamp(value).value : fingerprint(url, 8)];
  return { text, value: JSON.stringify(item), ...(url && { url }) };
}

const OPTIONS_LIMIT = 100;

/** More options than one list may hold are split into groups. */
export function select(placeholder: string, options: types.PlainTextOption[]): types.StaticSelect {
  const base = { type: "static_select", placeholder: plainText(placeholder, 150) } as const;
  if (options.length <= OPTIONS_LIMIT) return { ...base, options };
  const option_groups = Array.from({ length: Math.ceil(options.length / OPTIONS_LIMIT) }, (_, index) => {
    const first = index * OPTIONS_LIMIT;
    const group = options.slice(first, first + OPTIONS_LIMIT);
    return { label: plainText(`${first + 1} to ${first + group.length}`, 75), options: group };
  });
  return { ...base, option_groups };
}
