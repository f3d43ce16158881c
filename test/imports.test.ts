import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

/** From the bottom up. A part may import those on earlier rows. */
const LAYERS = [
  ["src/base"],
  ["src/config"],
  ["db", "src/paperclip"],
  ["src/projects"],
  ["src/slack"],
  ["src/board"],
  ["src/notices"],
  ["src/steering"],
  ["src/work"],
  ["src/reaper", "src/requests", "src/signals", "src/operations"],
  ["src/proposals", "src/directives", "src/routines", "src/waste"],
  ["src/maintenance", "src/drift", "src/intake"],
  ["src/overview", "src/upgrade"],
  ["listeners", "schedulers"],
  ["src/app"],
  ["src/setup", "src/mcp"],
  ["src/cli"],
];

const LIBRARY_HOMES: [library: RegExp, part: string][] = [
  [/^@slack\/bolt/, "listeners"],
  [/^@?agenda/, "schedulers"],
  [/^@slack\/web-api/, "src/slack"],
  [/^(drizzle-orm|postgres$|pg$|@electric-sql)/, "db"],
];

/** `src/context.ts` is no part: all may use it, and it imports parts only for types. */
const partOf = (file: string) => /^(src\/[^/]+|db|listeners|schedulers|test)\//.exec(file)?.[1];
const heightOf = (part?: string) => (part ? LAYERS.findIndex((layer) => layer.includes(part)) : -1);

const imports = ["src", "db", "listeners", "schedulers"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => join(root, file)))
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/\bimport(?:\(| (type )?[^;"]*?from )"([^"]+)"/g)].map(
      ([, typeOnly, name = ""]) => ({ file, name, typeOnly }),
    ),
  );

it("imports point one way", () => {
  const between = imports
    .filter(({ file, name, typeOnly }) => name.startsWith(".") && (partOf(file) || !typeOnly))
    .map(({ file, name }) => ({ file, from: partOf(file), to: partOf(join(dirname(file), name)) }))
    .filter(({ from, to }) => to && from !== to);
  expect(between.length).toBeGreaterThan(100);
  expect(between.filter(({ from, to }) => heightOf(to) < 0 || heightOf(to) >= heightOf(from))).toEqual([]);
});

it.each(LIBRARY_HOMES)("%s is known only to %s", (library, home) => {
  const users = imports.filter(({ name }) => library.test(name)).map(({ file }) => file);
  expect(users.length).toBeGreaterThan(0);
  expect(users.filter((file) => partOf(file) !== home)).toEqual([]);
});

it("only an order, or a decision on a proposal, changes an issue or wakes an agent", () => {
  const writers = imports.filter(({ name }) => /paperclip\/(issue-writes|wake)\.ts$/.test(name));
  expect(writers.map(({ file }) => file).filter((file) => partOf(file) !== "src/steering")).toEqual([
    "src/proposals/writes.ts",
  ]);
});
