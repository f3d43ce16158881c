import type { CompanyContext } from "../context.ts";
import { actions, type Content, section } from "../slack/blocks.ts";
import { onNotice } from "../slack/controls.ts";
import { mention } from "../slack/text.ts";
import { openButton } from "./controls.ts";
import { firstLine, payloadOf } from "./messages.ts";
import { CHANNEL, type LiveNotice } from "./plan.ts";

// What the channel gets of a notice that reached nobody. Guests can read it, so it holds none of the notice's words.

/** `notices` are most urgent first: one, or those that share a list. */
export function pointerWords(ctx: CompanyContext, notices: LiveNotice[]): string {
  const [first] = notices as [LiveNotice];
  const people = new Set(notices.flatMap(({ copies }) => copies.map(({ userId }) => userId)));
  people.delete(CHANNEL);
  const what = notices.length === 1 ? "a message" : `${notices.length} messages`;
  const headline =
    people.size > 0
      ? `Kiki has ${what} for ${[...people].map(mention).join(" ")}, and Slack would not take it as a DM.`
      : `Kiki has ${what} for people who are no longer in Slack. Ask whoever runs Kiki to name others in \`kiki.yaml\`.`;
  return firstLine(ctx, { ...first, content: { ...first.content, headline } });
}

/** `holder` is the notice itself, or the list of several. */
export function pointerTo(ctx: CompanyContext, holder: LiveNotice, notices: LiveNotice[]): Content {
  const text = pointerWords(ctx, notices);
  const button = openButton.button(ctx.company.id, "Show me", null, "primary");
  const copy = holder.copies.find(({ userId }) => userId === CHANNEL);
  return {
    text,
    blocks: [section(text), onNotice(actions(button), holder.key)],
    ...(holder.kind !== "news" && { payload: payloadOf(holder, copy) }),
  };
}

export const SPENT_POINTER: Content = {
  text: "Kiki could not reach anyone by DM for a while. That message no longer waits.",
  payload: { open: false },
};
