import {
  type Block,
  type Control,
  controlsIn,
  labelOf,
  type Option,
  optionsOf,
  type Surface,
} from "./block-kit.ts";

/** A label as a whole, an action id, or a pattern for the label. */
export type Name = string | RegExp;

/** Text for a text field; labels or values for a menu. */
export type Entry = Name | Name[];

function fits(name: Name, label: string, id: string | undefined): boolean {
  return typeof name === "string" ? name === label || name === id : name.test(label);
}

function placedControls({ blocks = [] }: Surface): { block: Block; control: Control }[] {
  return blocks.flatMap((block) => controlsIn(block).map((control) => ({ block, control })));
}

/** The labels of the buttons and menus on a message or view. */
export function buttonsOf(surface: Surface): string[] {
  return placedControls(surface).map(({ control }) => labelOf(control));
}

export function findControl(surface: Surface, name: Name, nth = 0): { block: Block; control: Control } {
  const found = placedControls(surface).filter(({ control }) =>
    fits(name, labelOf(control), control.action_id),
  )[nth];
  if (!found) throw new Error(`No control ${name} among: ${buttonsOf(surface).join(", ") || "(none)"}`);
  return found;
}

function findOption(control: Control, name: Name): Option {
  const offered = optionsOf(control);
  const option = offered.find(({ text, value }) => fits(name, text.text, value));
  if (!option) throw new Error(`No option ${name} among: ${offered.map(({ text }) => text.text).join(", ")}`);
  return option;
}

/** What Slack reports for a control after `entry` was typed or chosen, or as it starts out. */
export function stateOf(
  control: Control,
  entry?: Entry,
): { type: string; value?: string | null; selected_option?: Option | null; selected_options?: Option[] } {
  const { type } = control;
  if (type === "button") return { type, value: control.value };
  if (type === "plain_text_input")
    return { type, value: String(entry ?? control.initial_value ?? "") || null };
  const chosen = entry === undefined ? undefined : [entry].flat().map((name) => findOption(control, name));
  if (type === "checkboxes" || type === "multi_static_select")
    return { type, selected_options: chosen ?? control.initial_options ?? [] };
  return { type, selected_option: chosen?.[0] ?? control.initial_option ?? null };
}

/** A form's `state.values`. Throws where Slack's client would not let the form be sent. */
export function fillIn({ blocks = [] }: Surface, entries: Record<string, Entry>): Record<string, object> {
  const unused = new Set(Object.keys(entries));
  const values: Record<string, object> = {};
  for (const { element, label, optional, block_id = "" } of blocks) {
    if (!element) continue;
    const key = [label?.text, block_id, element.action_id].find(
      (name) => name !== undefined && unused.delete(name),
    );
    const state = stateOf(element, key === undefined ? undefined : entries[key]);
    const filled = state.value ?? state.selected_option ?? state.selected_options?.[0];
    if (!filled && !optional) throw new Error(`"${label?.text}" is required`);
    if (
      state.value &&
      (state.value.length < (element.min_length ?? 0) || state.value.length > (element.max_length ?? 3000))
    ) {
      throw new Error(`"${label?.text}" does not take ${state.value.length} characters`);
    }
    values[block_id] = { [element.action_id ?? ""]: state };
  }
  if (unused.size > 0) throw new Error(`The form has no field ${[...unused].join(", ")}`);
  return values;
}
