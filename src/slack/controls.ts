import type * as types from "@slack/types";
import { z } from "zod";
import type { CompanyContext } from "../context.ts";
import { actions, type Block, type Content, plainText } from "./blocks.ts";

/** Who may use a control or a command: see `Roster`. */
export type Access = "read" | "change" | "decide";

/** Shown only to the person who acted. A string is mrkdwn. */
export type Reply = string | Content;

/** A person's use of a button, a select or a form, after Kiki has checked that they may. */
export interface Press<Value> {
  ctx: CompanyContext;
  userId: string;
  value: Value;
  /** The chosen option of a select. */
  choice?: string;
  /** A form's answers, by the names of its fields. */
  answers: Record<string, string | undefined>;
  /** Opens a form. Slack allows that for only 3 s, so do slow work afterwards, and then replace it. */
  openForm(view: types.ModalView): Promise<(replacement: types.ModalView) => Promise<void>>;
}

export const stampSchema = z.object({
  company: z.string(),
  value: z.unknown(),
  channel: z.string().optional(),
});

/** A button, select or form. It carries its company and a value, so any process can serve it. */
export class Control<Value> {
  constructor(
    readonly id: string,
    readonly access: Access,
    readonly schema: z.ZodType<Value>,
  ) {}

  button(companyId: string, label: string, value: Value, style?: "primary" | "danger"): types.Button {
    return {
      type: "button",
      action_id: this.id,
      text: plainText(label, 75),
      value: stamp(companyId, value),
      ...(style && { style }),
    };
  }

  /** A row that begins with a select. Slack allows its value about 190 characters of JSON. */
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
