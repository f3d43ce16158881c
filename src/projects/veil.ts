import { capitalised } from "../base/text.ts";
import type { CompanyContext } from "../context.ts";
import { unlessUnavailable } from "../paperclip/error.ts";
import { findKnown, knownIssues } from "./known-issues.ts";

// A message about one issue can name others: a blocker, a subtask, a repeat. Whatever Kiki sends passes
// here, so no flow has to remember that one of those may be in a private project.

export const VEILED = "an issue of a private project";

/** What people read of a message or a view. The rest is ids, addresses and values. */
const SHOWN = new Set(["text", "headline", "initial_value"]);
const WORD = /[\p{L}\p{N}]+/gu;
/** What escaping, and the hiding of secrets, add to a title. */
const ADDED = /^(&amp;|&lt;|&gt;|\[hidden[\]…])$/;
const MARKUP = /<([@#!]|http)/;

/** A string, a message or a view, without the identifier and title of any issue in `ctx.sight.hiddenIds`. */
export async function veiled<T>(ctx: CompanyContext, content: T): Promise<T> {
  const hiddenIds = ctx.sight?.hiddenIds ?? [];
  if (hiddenIds.length === 0 || !content) return content;
  const identifier = `(?<![A-Za-z0-9])${ctx.company.issuePrefix.replace(/\W/g, "\\$&")}-\\d{1,9}(?!\\d)`;
  const named = new Set<string>();
  mapShown(content, (text) => {
    for (const [name] of text.matchAll(new RegExp(identifier, "g"))) named.add(name);
    return text;
  });
  if (named.size === 0) return content;

  const known = await knownIssues(ctx);
  const titles = new Map<string, string | undefined>();
  let isAnswering = true;
  for (const name of named) {
    const found: { projectId?: string | null; title?: string } | undefined =
      isAnswering || known.has(name)
        ? await unlessUnavailable(findKnown(ctx, known, name).then((issue) => issue ?? {}))
        : undefined;
    isAnswering &&= found !== undefined;
    // One that cannot be looked up may be private.
    if (!found || hiddenIds.includes(found.projectId ?? "")) titles.set(name, found?.title);
  }
  return titles.size === 0 ? content : mapShown(content, (text) => withoutIssues(text, titles));
}

function mapShown<T>(value: T, change: (text: string) => string, isShown = true): T {
  if (typeof value === "string") return (isShown ? change(value) : value) as T;
  if (Array.isArray(value)) return value.map((one) => mapShown(one, change, isShown)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, one]) => [key, mapShown(one, change, SHOWN.has(key))]);
  return Object.fromEntries(entries);
}

/** `titles` are by identifier. Where a title is not known, the rest of its line goes. */
export function withoutIssues(text: string, titles: ReadonlyMap<string, string | undefined>): string {
  const name = `(?<![A-Za-z0-9])(${[...titles.keys()].map((one) => one.replace(/\W/g, "\\$&")).join("|")})(?!\\d)`;
  const link = `<[^<>]*?${name}[^<>]*>`;
  const mention = new RegExp(`\\*${link}\\*|${link}|${name}`);
  let done = "";
  let rest = text;
  for (let match = mention.exec(rest); match; match = mention.exec(rest)) {
    done += rest.slice(0, match.index);
    done += /(^|[.!?•] |\n)$/.test(done.slice(-2)) ? capitalised(VEILED) : VEILED;
    rest = rest.slice(match.index + match[0].length);
    rest = rest.slice(lengthOfTitle(rest, titles.get(match[1] ?? match[2] ?? match[3] ?? "")));
  }
  return done + rest;
}

/** How much of the start of a text is this title, which may have been escaped or cut. */
function lengthOfTitle(text: string, title: string | undefined): number {
  const [line = ""] = text.split("\n", 1);
  if (title === undefined) return line.length;
  const words = [...title.matchAll(WORD)].map(([word]) => word);
  let length = 0;
  let left = words.length;
  for (const { 0: word, index } of line.matchAll(WORD)) {
    const end = index + word.length;
    const isAdded = ADDED.test(line.slice(Math.max(0, index - 1), end + 1));
    const isCut = line[end] === "…" && words.some((whole) => whole.startsWith(word));
    const isOwn = length === 0 ? word === words[0] : words.includes(word);
    if (!(isOwn || isCut || isAdded) || MARKUP.test(line.slice(length, end))) break;
    length = end + (/^[…;\])”]/.test(line.slice(end)) ? 1 : 0);
    if (!isAdded && --left === 0) break;
  }
  return length;
}
