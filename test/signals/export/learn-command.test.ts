import { describe, expect, test } from "vitest";
import { findingsSchema } from "../../../src/signals/findings.ts";
import { runKiki } from "../../sandbox/kiki-process.ts";
import { exportFiles } from "../synthetic/export-files.ts";
import { office, planWorkspace } from "../synthetic/workspace.ts";
import { at, users } from "../team.ts";
import { asFolder, asZip } from "./scratch.ts";

const workspace = planWorkspace({
  seed: 2,
  habits: office,
  people: 12,
  channels: 4,
  days: 56,
  messages: 2000,
});
const zip = await asZip(exportFiles(workspace));
const learn = (args: string[], config?: object) => runKiki(["learn", "--export", zip, ...args], { config });
const company = (name: string, more = {}) => ({ company: name, channel: "#ops", leads: ["U0"], ...more });

describe.concurrent("kiki learn", () => {
  test("--json needs no set-up, and finds every kind of pattern", async () => {
    const { code, stdout, stderr } = await learn(["--json"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    const { read, patterns, rules } = findingsSchema.parse(JSON.parse(stdout));
    expect(read).toBe(2000);
    expect(new Set(patterns.map(({ kind }) => kind)).size).toBe(11);
    expect(rules.map(({ text }) => text)).toEqual(["We never deploy on Fridays."]);
  });

  test("--company takes its channels and time zone from the settings", async () => {
    const settings = company("Acme", { timezone: "Etc/GMT-1", signals: { channels: ["#general"] } });
    const { stdout } = await learn(["--company", "acme"], { companies: [settings, company("Beta")] });
    expect(stdout).toContain("Read 500 records");
    expect(stdout).toMatch(/The team writes between \d\d:00 and \d\d:00, Etc\/GMT-1/);
  });

  test("--apply does not give one company every channel of several", async () => {
    const { code, stderr } = await learn(["--apply", "--company", "Beta"], {
      companies: [company("Acme"), company("Beta")],
    });
    expect(code).toBe(1);
    expect(stderr).toBe("Name Beta's channels, in signals.channels or with --channel.\n");
  });

  test("prints no control characters from an export", async () => {
    const folder = asFolder([
      ["users.json", users],
      [
        "a\x1b[2J\x9b/2024-03-04.json",
        [{ user: "U0", ts: at(0, 9), text: "Never clear \x1b[2J the screen." }, 5],
      ],
    ]);
    for (const format of [[], ["--json"]]) {
      const { stdout } = await runKiki(["learn", "--export", folder, ...format]);
      expect(stdout).toContain("Never clear [2J the screen.");
      expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    }
  });
});
