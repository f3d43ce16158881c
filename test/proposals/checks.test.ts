import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Proposal } from "../../db/proposals.ts";
import { pathsIn } from "../../src/proposals/checks/paths.ts";
import { readText } from "../../src/proposals/checks/read-text.ts";
import { isRefiling, RepeatIndex } from "../../src/proposals/checks/repeats.ts";
import { choiceOf } from "../../src/proposals/reactions.ts";

const namesIn = (text: string) => pathsIn(text).map(({ path }) => path);

describe("the paths that a proposal names", () => {
  it.each([
    [
      "See src/cart.ts:12, `lib/a.py:3-9` and (docs/guide.md#L4).",
      ["src/cart.ts", "lib/a.py", "docs/guide.md"],
    ],
    ["[the cart](./src/cart.ts) and **package.json**; cart.ts again", ["src/cart.ts", "package.json"]],
    ["In app/(shop)/[id]/page.tsx, src/__init__.py.", ["app/(shop)/[id]/page.tsx", "src/__init__.py"]],
    [
      "Edit src\\win\\a.cs, the Dockerfile and .github/workflows/",
      ["src/win/a.cs", "Dockerfile", ".github/workflows/"],
    ],
    [
      "Paths:\r\n- `my docs/read me.md`\r\n- `billing/tax`\r\nRisk: `low/medium`",
      ["my docs/read me.md", "billing/tax"],
    ],
    ["Paths: billing/tax, vendor/, LICENSE.txt\nRisk: low/medium", ["billing/tax", "vendor/", "LICENSE.txt"]],
    ["Paths: `src/a.ts` (reads and/or writes), `bin`", ["src/a.ts", "bin"]],
    [
      "“src/größe.ts”, src/**/*.test.ts, ../up.ts and web/main.dart",
      ["src/größe.ts", "src/**/*.test.ts", "../up.ts", "web/main.dart"],
    ],
    ["Paths: none", []],
  ])("finds those in %j", (text, paths) => {
    expect(namesIn(text)).toEqual(paths);
  });

  it.each([
    "https://example.test/src/a.ts, www.example.test/a.html, github.com/acme/web/a.ts, localhost:3000/a.js, example.com",
    "v1.2.3 to 2.0.0-beta.1, 18.x/20.x, Node.js, `node.js`, Node.js/Next.js, ASP.NET, react@18.2.0, python3.11",
    "and/or, I/O, CI/CD, 24/7, 2026/12/31, 50 req/s, e.g. this, read/write, n/a, 3/4, test/staging",
    "@types/node, `@scope/pkg/a.js`, application/json, `text/html`, origin/main, ops@example.test",
    "GET /api/users, `/api/users/:id`, `user.name`, `res.json()`, console.log, process.env, `.ts` files",
  ])("finds none in %j", (text) => {
    expect(namesIn(text)).toEqual([]);
  });

  it.each([
    ["Paths: `src/a.ts`\nNew paths: `test/a.test.ts`, `docs/a.md`", ["test/a.test.ts", "docs/a.md"]],
    ["## Files to create\n\n- test/a.test.ts\n\n## Files\n- src/a.ts", ["test/a.test.ts"]],
    ["Paths: `src/a.ts`, `test/a.test.ts` (new)", ["test/a.test.ts"]],
    [
      "Add a regression test in `test/a.test.ts` for src/a.ts. Then create docs/a.md.",
      ["test/a.test.ts", "docs/a.md"],
    ],
    ["Add tests for src/a.ts, and add a check in src/b.ts. The new src/c.ts is slow.\nNew paths: none", []],
  ])("knows which of %j are to be created", (text, created) => {
    expect(pathsIn(text).flatMap(({ path, isNew }) => (isNew ? path : []))).toEqual(created);
  });

  it.each(["-*", "(", "a.", "a/"])("finds one after a very long run of %j", (run) => {
    expect(namesIn(`Paths:\n- ${run.repeat(100_000)} src/a.ts`)).toEqual(["src/a.ts"]);
  });

  it("gives only distinct paths that Paperclip's route accepts, whatever the text", () => {
    const piece = fc.oneof(
      fc.constantFrom("src/", "a.ts", "`", "Paths:", "\n", "\t", "(", ")", "../"),
      fc.string({ unit: "binary", maxLength: 3 }),
    );
    const property = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const paths = namesIn(pieces.join(""));
      expect(new Set(paths).size).toBe(paths.length);
      for (const path of paths) expect(path).toMatch(/^[^\p{Cc}`]+$/u);
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

describe("a proposal's text", () => {
  it.each([
    ["Migration: yes", true],
    ["Paths: `db/migrations/0042_orders.sql`\nMigration: no", true],
    ["Run ALTER TABLE orders", true],
    ["Add a currency column to the orders table", true],
    ["Then run `rails db:migrate`.", true],
    ["Migration: no", false],
    ["**Migration:** none", false],
    ["No database migration is needed, and it doesn't require a migration later.", false],
    ["Migrate the tests from Jest to Vitest", false],
  ])("%j involves a migration: %s", (description, migration) => {
    expect(readText({ title: "Tidy up", description }).migration).toBe(migration);
  });

  it.each([
    ["Why.\n\nPaths: `src/a.ts:12`, src/b.ts\nNew paths: none", "Why."],
    ["Why.\r\n\r\n**Paths:**\r\n- `src/a.ts`\r\n- `test/a.ts` (new)", "Why."],
    ["Paths:\n- `src/a.ts`\n- `db/users.sql` drops the table", undefined],
  ])("loses the list in %j only if that says nothing more than the card's", (description, summary) => {
    expect(readText({ title: "A", description }).summary).toBe(summary ?? description);
  });

  it("gives up its risk and size, which leave the summary", () => {
    const text = readText({
      title: "A",
      description: "Why.\r\n- **Risk:** low, if tested\r\nSize: small\r\n",
    });
    expect(text).toMatchObject({ summary: "Why.", risk: "low, if tested", size: "small" });
  });
});

describe("repeats", () => {
  const proposal = (title: string, paths = "", projectId = "website") => ({
    projectId,
    ...readText({ title, description: paths }),
  });
  const repeats = (first: ReturnType<typeof proposal>, second: ReturnType<typeof proposal>) => {
    const index = new RepeatIndex();
    index.add(first);
    return index.firstOf(second) === first;
  };

  it.each([
    ["Remove the e-mail module", "remove the EMAIL module!", "", true],
    ["Größe prüfen", "größe   prüfen…", "", true],
    ["Upgrade to 1.2", "Upgrade to 12", "", false],
    ["Port it to C++", "Port it to C#", "", false],
    ["🔥", "🎉", "", false],
    ["Remove the legacy checkout", "Delete legacy checkout code", "", false],
    ["Remove the legacy checkout", "Delete legacy checkout code", "src/a.ts src/b.ts", true],
    ["Add tests for src/cart.ts", "Remove dead code in src/cart.ts", "", false],
    ["Upgrade to Node 20", "Upgrade to Node 22", "package.json", false],
    ["Upgrade React", "Upgrade ESLint", "package.json", false],
    ["Upgrade React to the latest version", "Upgrade ESLint to the latest version", "package.json", false],
  ])("%j and %j with paths %j: %s", (first, second, paths, expected) => {
    expect(repeats(proposal(first, paths), proposal(second, paths.split(" ").reverse().join(" ")))).toBe(
      expected,
    );
  });

  it.each([
    ["Refile with only the cookie fix", "Less.", true],
    ["Too big. Split it up", "Less.", true],
    ["Bitte nur den Cookie-Teil", "**Refiles:** ACM-1", true],
    ["Two customers still use it", "Less.", false],
    ["Do not refile this", "Refiles: ACM-1", false],
    [null, "Refiles: ACM-1", false],
    ["Refile with only the cookie fix", "All.", false],
  ])("after a rejection with %j, %j is a refiling: %s", (reason, description, expected) => {
    const first = { ...proposal("Harden login", "All."), identifier: "ACM-1", verdict: "rejected", reason };
    expect(isRefiling(proposal("Harden login", description) as Proposal, first as Proposal)).toBe(expected);
  });

  it("are sought within a project", () => {
    expect(repeats(proposal("Upgrade React"), proposal("Upgrade React", "", "shop"))).toBe(false);
  });
});

it.each([
  [["white_check_mark", "+1", "thumbsup", "+1::skin-tone-6"], "approved"],
  [["x", "-1", "thumbsdown::skin-tone-2"], "rejected"],
  [["eyes", "xray", "constructor"], undefined],
])("takes %j for %s", (names, choice) => {
  expect(new Set(names.map(choiceOf))).toEqual(new Set([choice]));
});
