import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import { readDuration } from "../../src/config/fields.ts";
import { parseSettings } from "../../src/config/load-settings.ts";
import { pickNamed } from "../../src/config/pick-named.ts";

const LEAST = `companies:\n  - company: Acme\n    channel: "#agent-ops"\n    leads: [U0123ABCD]\n`;
const parse = (text: string) => parseSettings("kiki.yaml", text);
const company = (more = "") => parse(LEAST + more).companies[0];

describe("kiki.yaml", () => {
  it("has the documented defaults", () => {
    expect(company()).toMatchObject({
      approvers: [],
      reaper: {
        every: MINUTE,
        silentAfter: 30 * MINUTE,
        hungAfter: HOUR,
        stageWarnAfter: DAY,
        limit: 3,
        cooldown: 6 * HOUR,
        reassignToLead: true,
        resetToTodo: false,
        ignoreLabel: "kiki-ignore",
        maxNudgesPerHour: 20,
      },
      proposals: { every: 30_000, maxOpen: 5 },
      maintenance: [],
      signals: { every: DAY, window: 90 * DAY },
      digest: { hour: 9, minute: 0 },
    });
  });

  it.each([
    ["CRLF", LEAST.replaceAll("\n", "\r\n")],
    ["CR", LEAST.replaceAll("\n", "\r")],
    ["no-break spaces", LEAST.replaceAll(" ", "\u00a0")],
    ["a BOM", `\ufeff${LEAST}`],
    ["one lead instead of a list", LEAST.replace("[U0123ABCD]", "U0123ABCD")],
    ["other quotes and stray spaces", LEAST.replace("Acme", "' Acme '")],
    ["one company without its dash", LEAST.replace("  - company", "    company")],
    ["comments", `# Our bot: #agent-ops\n${LEAST.replace("Acme", "Acme #main")}    reaper: # later\n`],
    ["a comment without a space on a section", `${LEAST}    reaper: #tuning\n      limit: 3\n`],
    ["empty sections", `${LEAST}    reaper:\n    maintenance:\n    timezone: ~\n`],
    [
      "quoted numbers and other words for true",
      `${LEAST}    reaper: { limit: "3", reassignToLead: Yes }\n    signals: true\n`,
    ],
    ["spelled-out durations", `${LEAST}    reaper: { silentAfter: 30 min, hungAfter: 1 Hour, every: 60s }\n`],
  ])("reads the same with %s", (_, text) => {
    expect(parse(text)).toEqual(parse(LEAST));
  });

  it("keeps a name that looks like a number or a switch", () => {
    expect(company("    proposals: { from: [007, No] }\n")?.proposals.from).toEqual(["007", "No"]);
  });

  it("turns learning and the digest off", () => {
    expect(company("    signals: false\n    digest: off\n")).toMatchObject({ signals: false, digest: false });
  });

  it.each([
    [
      "    reaper: { silentafter: 5m }",
      /^kiki\.yaml: companies\[0\]\.reaper\.silentafter: .*Did you mean "silentAfter"/,
    ],
    ["    colour: red", /companies\[0\]\.colour: is not a setting.*channel, leads/],
    ["    signals: { chanels: [eng] }", /signals\.chanels: .*Did you mean "channels"/],
    ["    reaper: { every: 30 }", /reaper\.every: "30" is not a duration.*30m/],
    ["    signals: { window: soon }", /signals\.window: "soon" is not a duration/],
    ["    reaper: { limit: -1 }", /reaper\.limit: must be a whole number/],
    ["    reaper: { resetToTodo: maybe }", /resetToTodo: must be true or false/],
    ["    reaper: fast", /reaper: must hold settings/],
    ["    timezone: Berlin", /timezone: "Berlin" is not a time zone.*Europe\/Berlin/],
    [
      '    maintenance: [{ project: W, agent: P, schedule: "0 9" }]',
      /maintenance\[0\]\.schedule: .*five fields/,
    ],
    ['    maintenance: [{ project: W, agent: P, schedule: "0 9 31 2 *" }]', /schedule: .*ever falls due/],
    ["    maintenance: [{ project: W, agent: P }]", /schedule: is missing/],
    ["    quietHours: { from: 10pm, to: '07:00' }", /quietHours\.from: "10pm" is not a time of day/],
    ["    approvers: @leads", /line 5: .*in quotes/],
    ["    approvers: #leads", /line 5: approvers: YAML reads an unquoted #leads as a comment/],
    ["    signals:\n      channels: [#eng]", /line 6: channels: YAML reads an unquoted #eng as a comment/],
    ["    signals:\n      channels:\n        - #eng", /line 7: YAML reads an unquoted #eng/],
    ["    leads: [U1]", /line 5: this key is given twice/],
    ["```", /are Markdown, not YAML/],
    ["\treaper: {}", /line 5: .*tabs/],
  ])("names the key and the fix for %j", (line, message) => {
    expect(() => company(`${line}\n`)).toThrow(message);
  });

  it("says that an unquoted channel is a comment", () => {
    expect(() => parse(LEAST.replaceAll('"', ""))).toThrow(
      'kiki.yaml: line 3: channel: YAML reads an unquoted #agent-ops as a comment. Put it in quotes: "#agent-ops".',
    );
  });

  it("names what is missing", () => {
    expect(() => parse("")).toThrow(/^kiki\.yaml: companies: is missing/);
    expect(() => parse(LEAST.replace(/ +leads.*/, ""))).toThrow(/companies\[0\]\.leads: is missing/);
    expect(() => parse(LEAST.replace("[U0123ABCD]", "[]"))).toThrow(/leads: is empty/);
  });
});

describe("a duration", () => {
  it.each([
    ["1s", 1000],
    ["1.5h", 90 * MINUTE],
    ["1h 30m", 90 * MINUTE],
    ["2 weeks", 14 * DAY],
    ["5 MINS", 5 * MINUTE],
    ["3hrs", 3 * HOUR],
    ["10 secs", 10_000],
  ])("%s is %d ms", (text, milliseconds) => expect(readDuration(text)).toBe(milliseconds));

  it.each(["30", "1,5h", "-5m", "0s", "500ms", "1 month", "1:30", "5m or so", "99999d", ""])(
    "%j is refused",
    (text) => {
      expect(readDuration(text)).toBeUndefined();
    },
  );
});

describe("a name", () => {
  const agents = [
    { id: "1", name: "Product Owner" },
    { id: "2", name: "QA" },
    { id: "3", name: "qa" },
  ];

  it("matches in any letter case and spacing", () => {
    expect(pickNamed("agent", " product  OWNER", agents).id).toBe("1");
  });

  it("is not guessed when two fit", () => {
    expect(pickNamed("agent", "qa", agents).id).toBe("3");
    expect(() => pickNamed("agent", "Qa", agents)).toThrow("Use one of these ids: 2, 3.");
  });

  it("gets a suggestion after a typo", () => {
    expect(() => pickNamed("agent", "Prodct Owner", agents)).toThrow('Did you mean "Product Owner"?');
  });
});
