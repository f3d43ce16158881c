import { posix } from "node:path";
import type { Proposal } from "../../../db/proposals.ts";
import type { NamedPath } from "../../../db/schema/proposals.ts";
import type { CompanyContext } from "../../context.ts";
import { listProjects } from "../../paperclip/companies.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import { lookUpPaths, type PathAnswer } from "../../paperclip/workspace-paths.ts";

const LONGEST_PATH = 300;

/** Without a folder, only these endings tell a file from `user.name` or `example.com`. */
const FILE_ENDING =
  /\.(?:[cm]?[jt]sx?|jsonc?|ya?ml|toml|ini|cfg|conf|xml|mdx?|rst|txt|csv|lock|html?|s?css|less|vue|svelte|astro|py|rb|go|mod|rs|java|kts?|swift|php|c|h|cc|cpp|hpp|cs|exs?|sh|sql|prisma|graphql|proto|tf|gradle|svg|png|jpe?g|pem)$/i;
const WELL_KNOWN_FILE =
  /^(?:Dockerfile|Makefile|Gemfile|Procfile|\.env(?:\.\w+)?|\.(?:git|docker)ignore|\.\w+rc)$/;
const USUAL_FOLDER =
  /^(?:\.\.?|\.\w+|src|lib|apps?|packages|tests?|spec|docs|db|config|scripts|cmd|internal|pkg|public|components|migrations)\//;
const LIBRARY =
  /^(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|moment|ember|angular|backbone|alpine|day|p5)\.js$/i;
const HOST =
  /^(?:localhost|\d{1,3}(?:\.\d{1,3}){3}|(?:[\w-]+\.)+(?:com|org|net|io|dev|app|ai|co|de|uk|eu|gov|edu|test|example))(?::\d+)?\//i;
const NOT_A_PATH =
  /:\/\/|^(?:www\.|mailto:|@|-|\$)|[=<>"|]|^[^/]*@|\p{Cc}|\(\)|^(?:none|n\/a|v?\d[\d.x]*)$/iu;
const PATHS_HEADING =
  /^[\s#*_>-]*(?:verified |affected |existing |new )?(?:paths?|files?)(?: to (?:create|add))?[*_]*(?::|\s*$)/i;
const NEW_HEADING = /new|create|add/i;
const OTHER_HEADING = /^[\s*•-]*(?:[A-Z][a-z]+(?: \w+){0,2}[*_]*:)/;

const LIST_ITEM = /^[\s*•-]{0,12}(?:`([^`]+)`|([^\s`]+\/[^\s`]*))/;

/** As in "add a new test file at PATH". Any other word in between, and the path is said to exist. */
const CREATING = /^(?:creat(?:e|es|ing)|add(?:s|ing)?)$/i;
const BETWEEN = /^(?:an?|the|new|unit|regression|tests?|file|module|folder|called|named|at|in|under):?$/i;
const MARKED_NEW = /^\((?:new|create)\b/i;

/** The most of a path that a card shows. */
export const PATH_SHOWN = 150;

/** Where a word stands, which decides how much it must look like a path. */
type Setting = "prose" | "code" | "listed";

interface Line {
  /** Without its heading, if it has one. */
  text: string;
  /** Set on every line of a list of paths, to the same object. */
  list?: { isNew: boolean };
}

/** The distinct paths that a proposal names, without line numbers, in order of appearance. */
export function pathsIn(text: string): NamedPath[] {
  const isNewByPath = new Map<string, boolean>();
  for (const line of linesOf(text.split("\n"))) {
    let isAnnounced = false;
    let previous: string | undefined;
    for (const [word, setting] of wordsIn(line)) {
      if (word === "") continue;
      if (previous && MARKED_NEW.test(word)) isNewByPath.set(previous, true);
      previous = asPath(word, setting);
      if (previous) isNewByPath.set(previous, isNewByPath.get(previous) || line.list?.isNew || isAnnounced);
      isAnnounced = CREATING.test(word) || (isAnnounced && BETWEEN.test(word));
    }
  }
  // "cart.ts" next to "src/cart.ts" is the same file, called by its short name.
  const shortNames = new Set(
    [...isNewByPath.keys()].filter((path) => path.includes("/")).map((path) => posix.basename(path)),
  );
  return [...isNewByPath]
    .filter(([path]) => !shortNames.has(path))
    .map(([path, isNew]) => ({ path, result: "unasked", ...(isNew && { isNew }) }));
}

/** Leaves out each list that holds nothing but these paths. One with any other word stays whole. */
export function withoutPathLists(source: string[], paths: NamedPath[]): string[] {
  const shown = new Set(paths.map(({ path }) => path).filter((path) => path.length <= PATH_SHOWN));
  const isBare = ([word, setting]: [string, Setting]): boolean =>
    /^(?:[-*•_.]*|none\.?|\(new\))$/i.test(word) || shown.has(asPath(word, setting) ?? "");
  const lines = [...linesOf(source)];
  const wordy = new Set(
    lines.filter((line) => line.list && ![...wordsIn(line)].every(isBare)).map(({ list }) => list),
  );
  return source.filter((line, index) => {
    const list = lines[index]?.list;
    return !list || wordy.has(list) || line.trim() === "";
  });
}

function* linesOf(source: string[]): Generator<Line> {
  let list: Line["list"];
  for (const line of source) {
    const [heading] = PATHS_HEADING.exec(line.slice(0, 60)) ?? [];
    if (heading !== undefined) list = { isNew: NEW_HEADING.test(heading) };
    else if (!/^\s*(?:[-*•] |`|$)/.test(line) || OTHER_HEADING.test(line.slice(0, 60))) list = undefined;
    yield { text: line.slice(heading?.length), list };
  }
}

function* wordsIn({ text, list }: Line): Generator<[string, Setting]> {
  for (const item of list ? text.split(/[,;]/) : [text]) {
    const [start = "", quoted, bare] = (list && LIST_ITEM.exec(item)) || [];
    if (start) yield [quoted ?? bare ?? "", "listed"];
    for (const [index, part] of item.slice(start.length).split("`").entries()) {
      const words = part.replaceAll("](", "] (").split(/[\s,;“”‘’—，。、]+/);
      for (const word of words) yield [word, index % 2 === 1 ? "code" : "prose"];
    }
  }
}

function asPath(word: string, setting: Setting): string | undefined {
  const path = word.length <= LONGEST_PATH ? tidy(word) : "";
  return isPath(path, setting) ? posix.normalize(path) : undefined;
}

function tidy(word: string): string {
  let path = word.trim().replaceAll("\\", "/");
  for (let before = ""; path !== before; ) {
    before = path;
    path = path
      .replace(/^(?:["'<]|\*\*?(?![/.*]))|(?:["'>.:!?…]|'s|(?<![/.*])\*\*?)$/g, "")
      .replace(/(?::\d+(?:[-–:]\d+)?|#L\d+(?:-L?\d+)?)$/, "")
      .replace(/^_(.*)_$|^\((.*)\)$|^\[(.*)\]$/, "$1$2$3");
    // Brackets within a path, as in app/(shop)/[id]/page.tsx, come in pairs.
    if (/^[([][^)\]]*$/.test(path)) path = path.slice(1);
    if (/[)\]]$/.test(path) && path.split(/[)\]]/).length > path.split(/[([]/).length)
      path = path.slice(0, -1);
  }
  return path;
}

function isPath(word: string, setting: Setting): boolean {
  if (!/\p{L}/u.test(word) || NOT_A_PATH.test(word) || HOST.test(word)) return false;
  const parts = word.split("/");
  const name = parts.at(-1) ?? "";
  const isFile = WELL_KNOWN_FILE.test(name) || (FILE_ENDING.test(name) && name.lastIndexOf(".") > 0);
  // Without a file's ending, "/api/users" is a route.
  if (word.startsWith("/")) return isFile;
  if (setting === "listed") return true;
  if (parts.length === 1) {
    // In prose, a capital marks a product such as Node.js.
    return isFile && !LIBRARY.test(word) && (setting === "code" || !/^[A-Z]\w*\.js$/.test(word));
  }
  if (USUAL_FOLDER.test(word)) {
    // "test/staging" may be a choice between two things.
    return setting === "code" || parts.length > 2 || /^(?:src\/|lib\/|\.)|\/$|\./.test(word);
  }
  // So are "Node.js/Next.js" and "package.json/yarn.lock".
  if (LIBRARY.test(name) || FILE_ENDING.test(parts[0] ?? "")) return false;
  return isFile || (setting === "code" && name === "") || /^[\w-]{2,}\.[a-z]{2,8}$/.test(name);
}

/** Ten calls, of the 60 a minute that Paperclip allows for an issue. */
const MOST_PATHS = 1000;

/** Asks Paperclip about the paths. If it gives no answer, they stay unasked, and are tried again later. */
export async function checkPaths(ctx: CompanyContext, proposal: Proposal): Promise<NamedPath[]> {
  const { paths } = proposal;
  if (!paths.some(({ result }) => result === "unasked")) return paths;
  try {
    const answerFor = await lookUp(ctx, proposal);
    return paths.map((named) => ({ ...named, result: answerFor(named.path) ?? "not_checkable" }));
  } catch (err) {
    if (!(err instanceof PaperclipError)) throw err;
    ctx.log.warn({ err, issue: proposal.identifier }, "A proposal's paths could not be checked");
    return err.outcome === "refused" ? paths.map((named) => ({ ...named, result: "not_checkable" })) : paths;
  }
}

async function lookUp(
  ctx: CompanyContext,
  { issueId, projectId, paths }: Proposal,
): Promise<(path: string) => PathAnswer | undefined> {
  const projects = await listProjects(ctx.paperclip, ctx.company.id);
  const workspace = projects.find(({ id }) => id === projectId)?.primaryWorkspace;
  if (!projectId || !workspace) return () => undefined;
  const root = `${workspace.cwd?.replace(/\/$/, "")}/`;
  const relative = (path: string): string =>
    (path.startsWith(root) ? path.slice(root.length) : path).replace(/\/$/, "");
  // A pattern names no single file, and Paperclip would answer for "/etc/hosts" as "hosts".
  const askable = paths
    .map(({ path }) => relative(path))
    .filter((path) => /^(?![/~]|\.\.\/|\w:)[^*?{}]+$/.test(path));
  const target = { projectId, workspaceId: workspace.id };
  const answers = await lookUpPaths(ctx.paperclip, issueId, target, askable.slice(0, MOST_PATHS));
  return (path) => answers.get(relative(path));
}

export function countMissing({ paths }: Proposal): number {
  return paths.filter(({ result, isNew }) => result === "missing" && !isNew).length;
}
