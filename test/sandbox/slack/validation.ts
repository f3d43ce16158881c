import { z } from "zod";
import { type Block, controlsIn, type View } from "./block-kit.ts";
import {
  allDifferent,
  anyText,
  control,
  image,
  mrkdwn,
  plainText,
  richPart,
  upTo,
} from "./element-schemas.ts";
import { newId } from "./installation.ts";
import type { Metadata } from "./message.ts";
import { Refusal, refuse } from "./refusal.ts";

const id = { block_id: upTo(255).optional() };
const clickable = control.refine(({ type }) => !type.endsWith("_input"), "belongs in an input block");
const fillable = control.refine(({ type }) => type !== "button" && type !== "overflow", "is not an input");

const block = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("divider"), ...id }),
  z.strictObject({ type: z.literal("header"), ...id, text: plainText(150) }),
  z.strictObject({ type: z.literal("rich_text"), ...id, elements: z.array(richPart).min(1) }),
  image.extend({ ...id, title: plainText(2000).optional() }),
  z
    .strictObject({
      type: z.literal("section"),
      ...id,
      text: anyText(3000).optional(),
      fields: z.array(anyText(2000)).min(1).max(10).optional(),
      accessory: z.discriminatedUnion("type", [clickable, image]).optional(),
      expand: z.boolean().optional(),
    })
    .refine(({ text, fields }) => text ?? fields, "needs text or fields"),
  z.strictObject({
    type: z.literal("context"),
    ...id,
    elements: z
      .array(z.discriminatedUnion("type", [plainText(3000), mrkdwn(3000), image]))
      .min(1)
      .max(10),
  }),
  z
    .strictObject({ type: z.literal("actions"), ...id, elements: z.array(clickable).min(1).max(25) })
    .refine(
      ({ elements }) => allDifferent(elements.map((element) => element.action_id)),
      "action_id already exists",
    ),
  z.strictObject({
    type: z.literal("input"),
    ...id,
    label: plainText(2000),
    element: fillable,
    hint: plainText(2000).optional(),
    optional: z.boolean().optional(),
    dispatch_action: z.boolean().optional(),
  }),
]);

const blocks = (max: number) =>
  z
    .array(block)
    .max(max)
    .refine((all) => allDifferent(all.map((one) => one.block_id)), "block_id already exists");

const messageBlocks = blocks(50);
const anyView = {
  blocks: blocks(100),
  callback_id: z.string().max(255).optional(),
  external_id: z.string().max(255).optional(),
  private_metadata: z.string().max(3000).optional(),
};
const views = {
  home: z.strictObject({ type: z.literal("home"), ...anyView }),
  modal: z
    .strictObject({
      type: z.literal("modal"),
      ...anyView,
      title: plainText(24),
      submit: plainText(24).optional(),
      close: plainText(24).optional(),
      clear_on_close: z.boolean().optional(),
      notify_on_close: z.boolean().optional(),
    })
    .refine(
      (view) => view.submit ?? view.blocks.every(({ type }) => type !== "input"),
      "inputs need a submit button",
    ),
};

const scalar = z.union([z.string(), z.number(), z.boolean()]);
const metadata = z.strictObject({
  event_type: z
    .string()
    .max(255)
    .regex(/^[\w-]+$/),
  event_payload: z.record(
    z.string(),
    z.union([scalar, z.array(scalar)], "must be a string, number or boolean, or a list of those"),
  ),
});

function checked<T>(schema: z.ZodType<T>, value: unknown, code: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  return refuse(
    code,
    ...result.error.issues.map(({ message, path }) => `${message} [json-pointer:/${path.join("/")}]`),
  );
}

/** Slack names the blocks and controls that an app left unnamed. */
function withIds(all: Block[]): Block[] {
  for (const one of all) {
    one.block_id ??= newId("b");
    for (const element of controlsIn(one)) element.action_id ??= newId("a");
  }
  return all;
}

// Slack publishes neither limit. Blocks are reported refused from about 11,000 characters.
const BLOCKS_BYTES = 11_000;
const METADATA_BYTES = 3000;

export function validBlocks(value: unknown): Block[] {
  const valid = checked(messageBlocks, value, "invalid_blocks");
  if (Buffer.byteLength(JSON.stringify(value)) > BLOCKS_BYTES) refuse("msg_blocks_too_long");
  return withIds(valid);
}

export function validView(value: unknown, type: View["type"]): Omit<View, "id"> {
  if (Buffer.byteLength(JSON.stringify(value ?? "")) > 250_000) refuse("view_too_large");
  const view = checked<Omit<View, "id" | "hash">>(views[type], value, "invalid_arguments");
  return { callback_id: "", private_metadata: "", ...view, blocks: withIds(view.blocks), hash: newId("h") };
}

const validated: Record<string, z.ZodType> = {
  blocks: messageBlocks,
  message: z.object({ blocks: messageBlocks }),
  view: z.discriminatedUnion("type", [views.home, views.modal]),
};

/** For `blocks.validate`, whose reply has a list of errors. */
export function validate(kind: string, value: unknown): void {
  const errors = validated[kind]?.safeParse(value).error?.issues.map(({ message, path }) => ({
    code: "failed_constraint",
    message,
    pointer: `/${path.join("/")}`,
  }));
  if (errors) throw new Refusal(`invalid_${kind}`, { errors });
}

export function validMetadata(value: unknown): Metadata {
  if (Buffer.byteLength(JSON.stringify(value)) > METADATA_BYTES) refuse("metadata_too_large");
  return checked(metadata, value, "invalid_metadata_schema");
}
