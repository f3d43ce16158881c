import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type Control, optionsOf } from "./block-kit.ts";

export const upTo = (max: number) => z.string().min(1).max(max);
export const plainText = (max: number) =>
  z.strictObject({ type: z.literal("plain_text"), text: upTo(max), emoji: z.boolean().optional() });
export const mrkdwn = (max: number) =>
  z.strictObject({ type: z.literal("mrkdwn"), text: upTo(max), verbatim: z.boolean().optional() });
export const anyText = (max: number) => z.discriminatedUnion("type", [plainText(max), mrkdwn(max)]);

export function allDifferent(values: (string | undefined)[]): boolean {
  const given = values.filter((value) => value !== undefined);
  return new Set(given).size === given.length;
}

const url = z.url().max(3000);
const style = z.enum(["primary", "danger"]).optional();
const confirm = z
  .strictObject({
    title: plainText(100),
    text: anyText(300),
    confirm: plainText(30),
    deny: plainText(30),
    style,
  })
  .partial({ title: true, confirm: true, deny: true });
const action = { action_id: upTo(255).optional(), confirm: confirm.optional() };
const field = { ...action, focus_on_load: z.boolean().optional() };
const prompted = { ...field, placeholder: plainText(150).optional() };

const option = z.strictObject({
  text: plainText(75),
  value: upTo(150),
  description: plainText(75).optional(),
});
const richOption = option.extend({ text: anyText(75), description: anyText(75).optional() });
const options = z.array(option).min(1).max(100);
const menu = {
  ...prompted,
  options: options.optional(),
  option_groups: z
    .array(z.strictObject({ label: plainText(75), options }))
    .min(1)
    .max(100)
    .optional(),
};
const shortList = { ...field, options: z.array(richOption).min(1).max(10) };

const numeral = z
  .string()
  .regex(/^-?\d+(\.\d+)?$/)
  .optional();

const richStyle = z.partialRecord(z.enum(["bold", "italic", "strike", "code"]), z.boolean()).optional();
const richElement = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: z.string().min(1), style: richStyle }),
  z.strictObject({ type: z.literal("link"), url, text: z.string().min(1).optional(), style: richStyle }),
]);

export const richPart = z.strictObject({
  type: z.enum(["rich_text_section", "rich_text_quote", "rich_text_preformatted"]),
  border: z.literal([0, 1]).optional(),
  elements: z.array(richElement).min(1),
});

export const image = z.strictObject({ type: z.literal("image"), image_url: url, alt_text: upTo(2000) });

export const control = z
  .discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("button"),
      ...action,
      text: plainText(75),
      value: upTo(2000).optional(),
      url: url.optional(),
      style,
      accessibility_label: upTo(75).optional(),
    }),
    z.strictObject({
      type: z.literal("overflow"),
      ...action,
      options: z
        .array(option.extend({ url: url.optional() }))
        .min(1)
        .max(5),
    }),
    z.strictObject({ type: z.literal("static_select"), ...menu, initial_option: option.optional() }),
    z.strictObject({
      type: z.literal("multi_static_select"),
      ...menu,
      initial_options: options.optional(),
      max_selected_items: z.int().min(1).optional(),
    }),
    z.strictObject({ type: z.literal("radio_buttons"), ...shortList, initial_option: richOption.optional() }),
    z.strictObject({
      type: z.literal("checkboxes"),
      ...shortList,
      initial_options: z.array(richOption).min(1).optional(),
    }),
    z.strictObject({
      type: z.literal("plain_text_input"),
      ...prompted,
      initial_value: z.string().max(3000).optional(),
      multiline: z.boolean().optional(),
      min_length: z.int().min(0).max(3000).optional(),
      max_length: z.int().min(1).max(3000).optional(),
    }),
    z.strictObject({
      type: z.literal("number_input"),
      ...prompted,
      is_decimal_allowed: z.boolean(),
      initial_value: numeral,
      min_value: numeral,
      max_value: numeral,
    }),
    z.strictObject({ type: z.literal("users_select"), ...prompted, initial_user: upTo(30).optional() }),
    z.strictObject({
      type: z.literal("multi_users_select"),
      ...prompted,
      initial_users: z.array(upTo(30)).optional(),
      max_selected_items: z.int().min(1).optional(),
    }),
    z.strictObject({ type: z.literal("datepicker"), ...prompted, initial_date: z.iso.date().optional() }),
    z.strictObject({
      type: z.literal("timepicker"),
      ...prompted,
      initial_time: z.iso.time({ precision: -1 }).optional(),
      timezone: z.string().optional(),
    }),
    z.strictObject({
      type: z.literal("datetimepicker"),
      ...field,
      initial_date_time: z.int().max(1e10).optional(),
    }),
  ])
  .refine(
    (element) =>
      !element.type.endsWith("static_select") || "options" in element !== "option_groups" in element,
    "needs either options or option_groups",
  )
  .refine(
    (element) => allDifferent(optionsOf(element).map(({ value }) => value)),
    "option values must differ",
  )
  .refine(startsWithOwnOptions, "an initial option must be exactly one of the options");

function startsWithOwnOptions(element: Control): boolean {
  const initial = element.initial_options ?? (element.initial_option ? [element.initial_option] : []);
  return initial.every((chosen) => optionsOf(element).some((offered) => isDeepStrictEqual(offered, chosen)));
}
