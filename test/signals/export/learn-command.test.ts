import { describe, expect, test } from "vitest";
import { READER_PROMPT } from "../../../src/directives/reader/answer.ts";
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
    expect(new Set(patterns.map(({ kind }) => kind)).size).toBe(9);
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

  const small = (...said: [user: string, text: string][]) =>
    asFolder([
      ["users.json", users],
      ["channels.json", [{ id: "C1", name: "general" }]],
      ["general/2024-03-04.json", said.map(([user, text], hour) => ({ user, text, ts: at(0, hour) }))],
    ]);

  test("fails, and names the reason, if most of what people wrote is dropped", async () => {
    const folder = small(["U0", "Hello"], ["UNLISTED", "Hi"], ["UNLISTED", "Hey"], ["UAPP", "Built"]);
    expect(await runKiki(["learn", "--export", folder])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/2 of 4 records as "outsider".*users\.json/),
    });
  });

  test("says in which languages it finds rules, and what else to do", async () => {
    const folder = small(
      ["U0", "本番環境には直接プッシュしないでください。"],
      ["UAPP", "Built"],
      ["UAPP", "Built"],
    );
    expect(await runKiki(["learn", "--export", folder])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /in Japanese, but .* English, German and Dutch.*Make this a rule.*signals\.reader/,
      ),
    });
  });

  test("--digest prints the prompt and the digest, of the channels that --apply would read", async () => {
    const { stdout } = await learn(["--digest"], {
      companies: [company("Acme", { signals: { channels: ["#random"] } })],
    });
    expect(stdout).toContain(READER_PROMPT);
    expect(stdout.match(/^## `.*/gm)).toEqual(["## `#random`"]);
  });

  test("prints no control characters from an export", async () => {
    const folder = asFolder([
      ["users.json", users],
      [
        "a\x1b[2J\x9b/2024-03-04.json",
        [{ user: "U0", ts: at(0, 9), text: "Never clear \x1b[2J the server." }, 5],
      ],
    ]);
    for (const format of [[], ["--json"]]) {
      const { stdout } = await runKiki(["learn", "--export", folder, ...format]);
      expect(stdout).toContain("Never clear [2J the server.");
      expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    }
  });
});
