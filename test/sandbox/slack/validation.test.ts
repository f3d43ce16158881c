import { describe, expect, it } from "vitest";
import { validBlocks, validMetadata, validView } from "./validation.ts";

const chars = (n: number) => "x".repeat(n);
const plain = (text: string) => ({ type: "plain_text", text });
const many = <T>(n: number, make: (name: string) => T) =>
  Array.from({ length: n }, (_, i) => make(String(i)));
const button = (fields = {}) => ({ type: "button", text: plain("Go"), ...fields });
const option = (value: string, label = "Option") => ({ text: plain(label), value });
const actions = (...elements: object[]) => [{ type: "actions", elements }];
const select = (fields: object) => actions({ type: "static_select", ...fields });
const dividers = (n: number) => many(n, () => ({ type: "divider" }));

describe("blocks", () => {
  it.each<[string, number, (n: number) => object[]]>([
    ["blocks", 50, dividers],
    ["section text", 3000, (n) => [{ type: "section", text: plain(chars(n)) }]],
    ["field text", 2000, (n) => [{ type: "section", fields: [plain(chars(n))] }]],
    ["fields", 10, (n) => [{ type: "section", fields: many(n, plain) }]],
    ["header", 150, (n) => [{ type: "header", text: plain(chars(n)) }]],
    ["context elements", 10, (n) => [{ type: "context", elements: many(n, plain) }]],
    ["block_id", 255, (n) => [{ type: "divider", block_id: chars(n) }]],
    ["buttons", 25, (n) => actions(...many(n, () => button()))],
    ["button label", 75, (n) => actions(button({ text: plain(chars(n)) }))],
    ["button value", 2000, (n) => actions(button({ value: chars(n) }))],
    ["options", 100, (n) => select({ options: many(n, option) })],
    ["option label", 75, (n) => select({ options: [option("a", chars(n))] })],
    ["option value", 150, (n) => select({ options: [option(chars(n))] })],
    [
      "option groups",
      100,
      (n) => select({ option_groups: many(n, (name) => ({ label: plain(name), options: [option(name)] })) }),
    ],
  ])("limits %s to %i", (_what, limit, build) => {
    expect(() => validView({ type: "home", blocks: build(limit) }, "home")).not.toThrow();
    expect(() => validBlocks(build(limit + 1))).toThrow("invalid_blocks");
  });

  it.each([
    ["an empty text", [{ type: "section", text: plain("") }]],
    ["an empty section", [{ type: "section" }]],
    ["no buttons", actions()],
    ["mrkdwn in a header", [{ type: "header", text: { type: "mrkdwn", text: "a" } }]],
    ["verbatim on plain text", [{ type: "section", text: { ...plain("a"), verbatim: true } }]],
    ["a repeated block_id", many(2, () => ({ type: "divider", block_id: "a" }))],
    ["a repeated action_id", actions(button({ action_id: "a" }), button({ action_id: "a" }))],
    ["a select without options", select({})],
    ["an initial option not on offer", select({ options: [option("a")], initial_option: option("b") })],
  ])("refuses %s", (_what, blocks) => {
    expect(() => validBlocks(blocks)).toThrow("invalid_blocks");
  });
});

describe("views", () => {
  const modal = (fields: object) => () =>
    validView({ type: "modal", title: plain("Title"), blocks: [], ...fields }, "modal");

  it.each<[string, number, (n: number) => object]>([
    ["blocks", 100, (n) => ({ blocks: dividers(n) })],
    ["the title", 24, (n) => ({ title: plain(chars(n)) })],
    ["private_metadata", 3000, (n) => ({ private_metadata: chars(n) })],
  ])("limits %s to %i", (_what, limit, build) => {
    expect(modal(build(limit))).not.toThrow();
    expect(modal(build(limit + 1))).toThrow("invalid_arguments");
  });

  it("refuses inputs without a submit button", () => {
    const blocks = [{ type: "input", label: plain("Why"), element: { type: "plain_text_input" } }];
    expect(modal({ blocks, submit: plain("Send") })).not.toThrow();
    expect(modal({ blocks })).toThrow("invalid_arguments");
  });
});

it.each([
  { event_type: "kiki.card", event_payload: {} },
  { event_type: "kiki_card", event_payload: { issue: { id: "a" } } },
  { event_type: "kiki_card" },
])("refuses the metadata %j", (metadata) => {
  expect(() => validMetadata(metadata)).toThrow("invalid_metadata_schema");
});
