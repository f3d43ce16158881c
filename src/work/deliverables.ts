import type { Deliverable } from "../base/deliverable.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { capitalised } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { type Block, section, sections } from "../slack/blocks.ts";
import { inline, link } from "../slack/text.ts";
import { documentButton, fileButton } from "./controls.ts";

// What was delivered, as a card, a result and a request for a review show it.

const MOST_SHOWN = 8;
const LONGEST_URL = 200;
const MERGE_WORDS = { open: "not merged", merged: "merged", closed: "closed without being merged" };

/** `card` is the key of the card in whose thread a file is to be posted. */
export function deliverableBlocks(
  { company }: Pick<CompanyContext, "company">,
  title: string,
  deliverables: Deliverable[],
  card?: string,
): Block[] {
  if (deliverables.length === 0) return [];
  const shown = deliverables.slice(0, MOST_SHOWN);
  const more = deliverables.length - shown.length;
  const readable = shown.flatMap((one) => {
    if (!one.content) return [];
    const control = one.content.is === "binary" ? fileButton : documentButton;
    const label = one.content.is === "binary" ? "Show" : "Read";
    return section(lineOf(one), control.button(company.id, label, { ...one.content, card }));
  });
  return [
    ...sections([`*${title}*`, ...shown.filter(({ content }) => !content).map(lineOf)]),
    ...readable,
    ...(more > 0 ? [section(`…and ${more} more, in Paperclip.`)] : []),
  ];
}

function lineOf(deliverable: Deliverable): string {
  const { type, title, url } = deliverable;
  const state = stateOf(deliverable);
  const address = webAddress(url);
  const what = capitalised(inline(type.replaceAll("_", " "), 30));
  return `• ${what}: ${inline(title, 100)}${state ? ` (${state})` : ""}${address ? ` ${link(address, address)}` : ""}`;
}

function stateOf({ status, merge }: Deliverable): string | undefined {
  if (merge) return `${MERGE_WORDS[merge.state]}, says ${merge.says === "github" ? "GitHub" : "the agent"}`;
  return status && status !== "active" ? inline(status.replaceAll("_", " "), 30) : undefined;
}

/** Only an address that can be shown whole is a link. */
function webAddress(url: Deliverable["url"]): string | undefined {
  if (!url || !URL.canParse(url)) return undefined;
  const { href, protocol, username } = new URL(url);
  const isPlain = /^https?:$/.test(protocol) && !username && withoutSecrets(href) === href;
  return isPlain && href.length <= LONGEST_URL ? href : undefined;
}
