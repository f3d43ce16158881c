import { z } from "zod";
import { settingsSchema } from "../src/config/settings.ts";

type Node = z.core.JSONSchema.JSONSchema & { singleItemAllowed?: boolean; falseAllowed?: boolean };

const TABLE = /(?<=<!-- npm run generate -->\n)[\s\S]*?(?=<!-- end -->)/;

function inputSchema(): Node {
  return z.toJSONSchema(settingsSchema, {
    io: "input",
    target: "draft-7",
    // zod takes any field with a preprocessor for optional.
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodObject)) return;
      const required = Object.keys(zodSchema.shape).filter(
        (key) => !zodSchema.shape[key].safeParse(undefined).success,
      );
      if (required.length > 0) jsonSchema.required = required;
    },
  });
}

/** Spells out the forms that the fields accept, which zod sees only as marks. */
function widen(_key: string, value: Node | null): unknown {
  if (!value?.singleItemAllowed && !value?.falseAllowed) return value;
  const { singleItemAllowed, falseAllowed: _, description, default: byDefault, ...form } = value;
  return {
    description,
    default: byDefault,
    anyOf: [form, singleItemAllowed ? form.items : { type: "boolean" }],
  };
}

export function editorSchema(): string {
  return `${JSON.stringify({ ...inputSchema(), title: "kiki.yaml" }, widen, 2)}\n`;
}

/** The settings that a node holds, itself or in each item of its list. */
function groupOf(node: Node): Node | undefined {
  return ([node, node.items, ...(node.anyOf ?? [])] as (Node | undefined)[]).find((part) => part?.properties);
}

function rows(node: Node | undefined, prefix: string): string[] {
  const group = node && groupOf(node);
  return Object.entries((group?.properties ?? {}) as Record<string, Node>).flatMap(([key, field]) => {
    const [meaning, inWords] = (field.description ?? "").split(" Default: ");
    const range = field.maximum ? ` From ${field.minimum} to ${field.maximum}.` : "";
    let byDefault = inWords?.replace(/\.$/, "") ?? "none";
    if (group?.required?.includes(key)) byDefault = "required";
    else if (["string", "number", "boolean"].includes(typeof field.default))
      byDefault = `\`${field.default}\``;
    else if (field.default && !Array.isArray(field.default)) byDefault = "as below";
    return [
      `| \`${prefix}${key}\` | ${byDefault} | ${meaning}${range} |`,
      ...rows(field, `${prefix}${key}${field.items ? "[]" : ""}.`),
    ];
  });
}

/** The page with its table brought up to date. */
export function withSettingsTable(page: string): string {
  if (!TABLE.test(page)) throw new Error("The page has lost the marks around its table.");
  const company = inputSchema().properties?.companies as Node;
  const table = ["| Setting | Default | Meaning |", "|---|---|---|", ...rows(company, ""), ""];
  return page.replace(TABLE, () => table.join("\n"));
}
