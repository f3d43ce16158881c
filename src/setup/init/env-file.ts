import { parse } from "dotenv";
import type { Variables } from "../../config/environment.ts";

/** The variables that would lose the value they have in `text`. */
export function overwritten(text: string, variables: Variables): string[] {
  const present = parse(text);
  return Object.keys(variables).filter((name) => present[name] && present[name] !== variables[name]);
}

/** Sets these variables, removes those that are undefined, and keeps every other line. */
export function withVariables(text: string, variables: Variables): string {
  const present = parse(text);
  const changed = Object.keys(variables).filter((name) => present[name] !== variables[name]);
  const kept = (text ? text.trimEnd().split(/\r?\n/) : []).filter(
    (line) => !changed.includes(/^\s*(?:export\s+)?(\w+)\s*[=:]/.exec(line)?.[1] ?? ""),
  );
  const added = changed.flatMap((name) => {
    const value = variables[name];
    if (value === undefined) return [];
    return `${name}=${/^[\w./:-]+$/.test(value) ? value : `'${value}'`}`;
  });
  return [...kept, ...added, ""].join(text.includes("\r\n") ? "\r\n" : "\n");
}
