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

export function controlsIn(block: Block): Control[] {
  const elements = [block.accessory, block.element, ...(block.elements ?? [])];
  return elements.filter(
    (element): element is Control => element !== undefined && !isText(element) && element.type !== "image",
  );
}

export function labelOf(control: Control): string {
  return (control.text ?? control.placeholder)?.text ?? control.action_id ?? control.type;
}

export function optionsOf(control: Control): Option[] {
  return control.options ?? control.option_groups?.flatMap((group) => group.options) ?? [];
}
