import { expect, it } from "vitest";
import { render } from "./render.ts";
import { referencesOf, shownText, textOf } from "./text.ts";

const text = "*<https://example.test|ACM-1>* &lt;!channel&gt; by <@U1>";
const card = {
  text: "fallback <!here>",
  blocks: [
    { type: "section", text: { type: "mrkdwn", text, verbatim: true } },
    { type: "actions", elements: [{ type: "button", text: { type: "plain_text", text: "Approve" } }] },
  ],
};

it("gives a message's text as sent and as seen", () => {
  expect(textOf(card)).toBe(`${text}\n[Approve]`);
  expect(shownText(card)).toBe("*ACM-1* <!channel> by @U1\n[Approve]");
});

it("finds live mentions and links, not escaped ones", () => {
  expect(referencesOf(card)).toEqual(["!here", "https://example.test", "@U1"]);
  expect(referencesOf({ blocks: [{ type: "section", text: { type: "mrkdwn", text: "@channel" } }] })).toEqual(
    ["!channel"],
  );
});

it("renders a wrapped card", () => {
  const shown = render(
    { ...card, reactions: [{ name: "+1", users: ["U1"] }] },
    { width: 22, colour: false, nameOf: () => "Lead" },
  );
  expect(shown.split("\n")).toEqual([
    "╭─",
    "│ ACM-1 <!channel> by",
    "│ @Lead",
    "│ [Approve]",
    "│ 👍 1",
    "╰─",
  ]);
});

it("keeps control characters out of the terminal", () => {
  expect(render({ text: "a\u001b[2Jb\u0007c" }, { colour: false })).toBe("╭─\n│ a [2Jb c\n╰─");
});
