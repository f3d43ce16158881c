export interface TextObject {
  type: string;
  text: string;
  verbatim?: boolean;
}

export interface Option {
  text: TextObject;
  value: string;
}

/** A button, select, input or image. */
export interface Control {
  type: string;
  action_id?: string;
  text?: TextObject;
  placeholder?: TextObject;
  value?: string;
  url?: string;
  style?: string;
  options?: Option[];
  option_groups?: { label: TextObject; options: Option[] }[];
  initial_value?: string;
  initial_option?: Option;
  initial_options?: Option[];
  min_length?: number;
  max_length?: number;
  max_selected_items?: number;
  initial_user?: string;
  initial_users?: string[];
  initial_date?: string;
  initial_time?: string;
  initial_date_time?: number;
  is_decimal_allowed?: boolean;
  min_value?: string;
  max_value?: string;
}

/** A paragraph, quote or piece of code in a `rich_text` block. */
export interface RichPart {
  type: string;
  elements: { type: string; text?: string; url?: string }[];
}

export interface Block {
  type: string;
  block_id?: string;
  text?: TextObject;
  fields?: TextObject[];
  accessory?: Control;
  elements?: (Control | TextObject)[];
  label?: TextObject;
  hint?: TextObject;
  element?: Control;
  optional?: boolean;
}

export interface View {
  id: string;
  hash: string;
  type: "modal" | "home";
  blocks: Block[];
  title?: TextObject;
  submit?: TextObject;
  callback_id?: string;
  private_metadata?: string;
  notify_on_close?: boolean;
}

/** A message or a view. */
export interface Surface {
  text?: string;
  title?: TextObject;
  blocks?: Block[];
}

export function isText(element: Control | TextObject): element is TextObject {
  return element.type === "mrkdwn" || element.type === "plain_text";
}

export function richPartsIn(block: Block): RichPart[] {
  return block.type === "rich_text" ? (block.elements as RichPart[]) : [];
}

export function controlsIn(block: Block): Control[] {
  if (block.type === "rich_text") return [];
  const elements = [block.accessory, block.element, ...(block.elements ?? [])];
  return elements.filter(
    (element): element is Control => element !== undefined && !isText(element) && element.type !== "image",
  );
}

export function labelOf(control: Control): string {
  if (control.type === "overflow") return "⋯";
  return (control.text ?? control.placeholder)?.text ?? control.action_id ?? control.type;
}

export function optionsOf(control: Control): Option[] {
  return control.options ?? control.option_groups?.flatMap((group) => group.options) ?? [];
}
