import { parse } from "dotenv";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseSettings } from "../../src/config/load-settings.ts";
import { overwritten, settingsText, withVariables } from "../../src/setup/init/written-files.ts";

describe("the kiki.yaml that init writes", () => {
  const awkward = fc.constantFrom(
    "#1",
    "a: b",
    "007",
    "null",
    '"',
    "\\",
    "\n",
    "*x",
    "\u2028",
    "技術",
    " ",
    "x".repeat(90),
  );
  const name = fc.array(awkward, { minLength: 1, maxLength: 4 }).map((parts) => parts.join("").trim() || "~");

  it("keeps any name as text", () => {
    fc.assert(
      fc.property(name, name, name, name, (company, po, project, person) => {
        const leads = [{ entry: "@on-call", name: person }];
        const text = settingsText({
          company,
          channel: "ops",
          leads,
          po,
          projects: [project, "B"],
          schedule: "* 9 * * 1",
        });
        expect(parseSettings("kiki.yaml", text).companies).toMatchObject([
          {
            company,
            channel: "#ops",
            leads: ["@on-call"],
            maintenance: [
              { agent: po, project },
              { agent: po, project: "B" },
            ],
          },
        ]);
      }),
      { seed: 6 },
    );
  });

  it("gives a PO without a project its cards, and its commented settings work", () => {
    const text = settingsText({
      company: "A",
      channel: "c",
      leads: [{ entry: "U1" }],
      po: "PO",
      projects: [],
      schedule: "0 9 * * 1",
    });
    expect(parseSettings("", text).companies).toMatchObject([
      { proposals: { from: ["PO"] }, maintenance: [] },
    ]);
    const uncommented = text.replace(/^( {4})# (?![A-Z])/gm, "$1");
    expect(parseSettings("", uncommented).companies).toMatchObject([
      { signals: false, maintenance: [{ project: "Website" }] },
    ]);
  });
});

describe("the .env that init writes", () => {
  const before = '# mine\r\nexport KEY = "old"\r\nKEY_TOO=kept\r\nSAME="same" # why\r\nGONE=1\r\nEMPTY=';
  const variables = { KEY: "new#1", SAME: "same", GONE: undefined, EMPTY: "now", NEW: "http://a:1/b" };

  it("changes only what it sets", () => {
    const after = withVariables(before, variables);
    expect(parse(after)).toEqual({ ...variables, KEY_TOO: "kept" });
    expect(after).toMatch(/^# mine\r\nKEY_TOO=kept\r\nSAME="same" # why\r\n/);
  });

  it("knows which values would be lost", () => {
    expect(overwritten(before, variables)).toEqual(["KEY", "GONE"]);
  });
});
