import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";

/** From the bottom up. A part may import those on earlier rows. */
const LAYERS = [
  ["src/base"],
  ["src/config"],
  ["db", "src/paperclip"],
  ["src/slack"],
  ["src/commands"],
  ["src/reaper", "src/signals", "src/operations"],
  ["src/proposals", "src/directives"],
  ["src/maintenance"],
  ["src/overview"],
  ["listeners", "schedulers"],
  ["src/app", "src/control"],
  ["src/setup", "src/mcp"],
  ["src/cli"],
];
/** The bot serves the operations, and a command that runs one itself opens companies as the bot does. */
const PEERS = ["src/app", "src/control"];

const LIBRARY_HOMES: [library: RegExp, part: string][] = [
  [/^@slack\/bolt/, "listeners"],
  [/^@?agenda/, "schedulers"],
  [/^@slack\/web-api/, "src/slack"],
  [/^(drizzle-orm|postgres$|pg$|@electric-sql)/, "db"],
];

/** The files directly in `src` are no part: all may use them, and they import parts only for types. */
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
    .filter(({ from, to }) => to && from !== to && ![from, to].every((part) => PEERS.includes(part ?? "")));
  expect(between.length).toBeGreaterThan(100);
  expect(between.filter(({ from, to }) => heightOf(to) < 0 || heightOf(to) >= heightOf(from))).toEqual([]);
});

it.each(LIBRARY_HOMES)("%s is known only to %s", (library, home) => {
  const users = imports.filter(({ name }) => library.test(name)).map(({ file }) => file);
  expect(users.length).toBeGreaterThan(0);
  expect(users.filter((file) => partOf(file) !== home)).toEqual([]);
});
