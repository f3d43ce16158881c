import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { editorSchema, withSettingsTable } from "../../scripts/settings-reference.ts";
import { parseEnvironment } from "../../src/config/environment.ts";
import { parseSettings } from "../../src/config/load-settings.ts";

const page = readFileSync("docs/settings.md", "utf8");
const schema = readFileSync("kiki.schema.json", "utf8");
const fitsSchema = (settings: unknown) => z.fromJSONSchema(JSON.parse(schema)).safeParse(settings).success;

describe("what `npm run generate` writes", () => {
  it("is current", () => {
    expect(schema).toBe(editorSchema());
    expect(page).toBe(withSettingsTable(page));
  });

  it.each([
    [{}, true],
    [{ leads: "U1" }, true],
    [{ signals: false, digest: false }, true],
    [{ maintenance: { project: "a", agent: "b", schedule: "0 9 * * 1" } }, true],
    [{ leads: undefined }, false],
    [{ reaper: { silentAftr: "1h" } }, false],
    [{ reaper: { limit: 101 } }, false],
    [{ signals: { chanels: [] } }, false],
  ])("has an editor judge %j as Kiki does", (change, isValid) => {
    const text = JSON.stringify({
      companies: [{ company: "Acme", channel: "#ops", leads: ["U1"], ...change }],
    });
    expect(fitsSchema(JSON.parse(text))).toBe(isValid);
    const load = expect(() => parseSettings("kiki.yaml", text));
    (isValid ? load.not : load).toThrow();
  });
});

describe("the settings page", () => {
  it("has an example that works", () => {
    const example = /```yaml\n([^`]*)```/.exec(page)?.[1] ?? "";
    expect(parseSettings("kiki.yaml", example).companies).toHaveLength(1);
    expect(fitsSchema(parse(example))).toBe(true);
  });

  it("lists only variables that Kiki reads", () => {
    const listed = [...page.matchAll(/^\| `([A-Z_]+)` /gm)].map(([, name]) => name as string);
    expect(listed.length).toBeGreaterThan(0);
    const env = parseEnvironment(Object.fromEntries(listed.map((name) => [name, undefined])));
    expect(Object.keys(env).sort()).toEqual(listed.sort());
  });
});
