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

/** Text for a field; labels or values for a menu; ids for people; a `Date` for a date with a time. */
export type Entry = Name | Name[] | Date;

function fits(name: Name, label: string, id: string | undefined): boolean {
  return typeof name === "string" ? name === label || name === id : name.test(label);
}

function placedControls({ blocks = [] }: Surface): { block: Block; control: Control }[] {
  return blocks.flatMap((block) => controlsIn(block).map((control) => ({ block, control })));
}

/** What a control offers under which label. A ⋯ menu offers each of its items. */
function labelsOf(control: Control): string[] {
  return control.type === "overflow" ? optionsOf(control).map(({ text }) => text.text) : [labelOf(control)];
}

/** The labels of the buttons and menus on a message or view, with the items of a ⋯ menu. */
export function buttonsOf(surface: Surface): string[] {
  return placedControls(surface).flatMap(({ control }) => labelsOf(control));
}

export function findControl(surface: Surface, name: Name, nth = 0): { block: Block; control: Control } {
  const found = placedControls(surface).filter(({ control }) =>
    [labelOf(control), ...labelsOf(control)].some((label) => fits(name, label, control.action_id)),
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

/** The field in which Slack reports a control's state, and that state after `entry` or as it starts out. */
function reportOf(control: Control, entry?: Entry): [field: string, state: unknown] {
  const names = entry === undefined || entry instanceof Date ? undefined : [entry].flat();
  const typed = names?.map(String);
  const options = () => names?.map((name) => findOption(control, name));
  switch (control.type) {
    case "button":
      return ["value", control.value];
    case "plain_text_input":
    case "number_input":
      return ["value", (typed?.[0] ?? control.initial_value) || null];
    case "checkboxes":
    case "multi_static_select":
      return ["selected_options", options() ?? control.initial_options ?? []];
    case "users_select":
      return ["selected_user", typed?.[0] ?? control.initial_user ?? null];
    case "multi_users_select":
      return ["selected_users", typed ?? control.initial_users ?? []];
    case "datepicker":
      return ["selected_date", typed?.[0] ?? control.initial_date ?? null];
    case "timepicker":
      return ["selected_time", typed?.[0] ?? control.initial_time ?? null];
    case "datetimepicker": {
      const seconds = entry instanceof Date ? Math.floor(entry.getTime() / 1000) : control.initial_date_time;
      return ["selected_date_time", seconds ?? null];
    }
    default:
      return ["selected_option", options()?.[0] ?? control.initial_option ?? null];
  }
}

export function stateOf(control: Control, entry?: Entry): object {
  const [field, state] = reportOf(control, entry);
  return { type: control.type, [field]: state };
}

/** Why Slack's client would not let this be sent. */
function objectionTo(element: Control, state: unknown, optional = false): string | undefined {
  if (state === null || (Array.isArray(state) && state.length === 0))
    return optional ? undefined : "is required";
  if (Array.isArray(state) && state.length > (element.max_selected_items ?? state.length))
    return `does not take ${state.length} choices`;
  if (typeof state !== "string") return undefined;
  if (state.length < (element.min_length ?? 0) || state.length > (element.max_length ?? 3000))
    return `does not take ${state.length} characters`;
  if (element.type !== "number_input") return undefined;
  const number = Number(state);
  const inRange =
    number >= Number(element.min_value ?? number) && number <= Number(element.max_value ?? number);
  return inRange && (element.is_decimal_allowed || Number.isInteger(number))
    ? undefined
    : `does not take ${state}`;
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
    const entry = key === undefined ? undefined : entries[key];
    const objection = objectionTo(element, reportOf(element, entry)[1], optional);
    if (objection) throw new Error(`"${label?.text}" ${objection}`);
    values[block_id] = { [element.action_id ?? ""]: stateOf(element, entry) };
  }
  if (unused.size > 0) throw new Error(`The form has no field ${[...unused].join(", ")}`);
  return values;
}
