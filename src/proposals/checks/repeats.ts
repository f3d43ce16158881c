import { eng } from "stopword";
import type { Proposal } from "../../../db/proposals.ts";

type Comparable = Pick<Proposal, "title" | "paths" | "projectId">;

const FILLERS = new Set([...eng, "latest", "version", "code", "file", "module"]);
/** Enough of a word to match "remove" with "removing". */
const STEM_LENGTH = 5;

/** Finds the proposal that another repeats, within its project. */
export class RepeatIndex<T extends Comparable> {
  private readonly byTitle = new Map<string, T>();
  private readonly byPaths = new Map<string, T[]>();

  add(proposal: T): void {
    this.byTitle.set(titleKey(proposal), proposal);
    if (proposal.paths.length === 0) return;
    const key = pathsKey(proposal);
    this.byPaths.set(key, [proposal, ...(this.byPaths.get(key) ?? [])]);
  }

  firstOf(proposal: Comparable): T | undefined {
    return (
      this.byTitle.get(titleKey(proposal)) ??
      this.byPaths.get(pathsKey(proposal))?.find((first) => isNear(stemsOf(first), stemsOf(proposal)))
    );
  }
}

/** Whether one could repeat the other, where their paths are not known yet. Any word with a dot may be one. */
export function mayRepeat(a: Omit<Comparable, "paths">, b: Omit<Comparable, "paths">): boolean {
  if (a.projectId !== b.projectId) return false;
  const asTyped = (one: typeof a): Comparable => ({ ...one, paths: [] });
  const withoutDots = (one: typeof a): Comparable =>
    asTyped({ ...one, title: one.title.replace(/\S*\.\S+/g, "") });
  return (
    titleKey(asTyped(a)) === titleKey(asTyped(b)) ||
    [asTyped, withoutDots].some((read) => isNear(stemsOf(read(a)), stemsOf(read(b))))
  );
}

/** Keeps the marks that carry meaning: "1.2" is not "12", and "C++" is not "C#". */
function wordsOf(title: string): string[] {
  return (
    title
      .normalize("NFKC")
      .toLowerCase()
      .match(/\d+(?:\.\d+)*|[\p{L}\p{M}]+(?:\+\+|#)?/gu) ?? [title]
  );
}

function titleKey({ projectId, title }: Comparable): string {
  return `${projectId} ${wordsOf(title)
    .map((word) => (/^\d/.test(word) ? ` ${word} ` : word))
    .join("")}`;
}

function pathsKey({ projectId, paths }: Comparable): string {
  return JSON.stringify([projectId, paths.map(({ path }) => path).sort()]);
}

/** The paths are the same already, so naming them makes two titles no nearer. */
function stemsOf({ title, paths }: Comparable): Set<string> {
  const bare = title
    .split(" ")
    .filter(
      (word) =>
        !paths.some(({ path }) => word.includes(".") && word.includes(path.slice(path.lastIndexOf("/") + 1))),
    );
  const words = wordsOf(bare.join(" ")).filter((word) => /^\d/.test(word) || !FILLERS.has(word));
  return new Set(
    words.map((word) => (/^\d/.test(word) ? word : word.replace(/s$/, "").slice(0, STEM_LENGTH))),
  );
}

/** More than half of the words are shared, and no number differs: "Node 20" is not "Node 22". */
function isNear(a: Set<string>, b: Set<string>): boolean {
  const onlyInA = [...a].filter((stem) => !b.has(stem));
  const onlyInB = [...b].filter((stem) => !a.has(stem));
  const numbersDiffer = [onlyInA, onlyInB].every((stems) => stems.some((stem) => /^\d/.test(stem)));
  return !numbersDiffer && 2 * (onlyInA.length + onlyInB.length) < a.size + b.size;
}

const ASKS_AGAIN =
  /\b(?:re-?(?:file|submit|propose|work|write|scope)|(?:file|submit|propose|try) (?:it |this )?again|split|narrow|smaller|(?:only|just) (?:do|the|fix|keep)|instead)\b/i;
const FORBIDS =
  /\b(?:never|no|not|don[’']?t|stop) (?:\w+ ){0,2}(?:re-?(?:file|submit|propose)|propose|again)\b/i;

/**
 * Whether a repeat is the changed version that a rejection asked for. The reason's English words can show
 * that, and in any language the "Refiles:" line that the review's prompt asks for.
 */
export function isRefiling(repeat: Proposal, { verdict, reason, textHash, identifier }: Proposal): boolean {
  if (verdict !== "rejected" || !reason || FORBIDS.test(reason) || repeat.textHash === textHash) return false;
  const [, named] = /\brefiles\W{1,6}([\w-]+)/i.exec(repeat.summary) ?? [];
  return named === identifier || ASKS_AGAIN.test(reason);
}
