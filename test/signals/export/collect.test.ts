import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { UserError } from "../../../src/base/errors.ts";
import { collectExport } from "../../../src/signals/export/collect.ts";
import { requireMostKept } from "../../../src/signals/report.ts";
import { at, times, users } from "../team.ts";
import { bytesOf } from "../zip.ts";
import { asFolder, asZip } from "./scratch.ts";

type Export = [string, unknown][];

const day = (text: string, count = 1) => times(count, (index) => ({ text, ts: at(0, 9, index) }));
const listed = [
  { id: "C1", name: "general" },
  { id: "C2", name: "技術" },
  { id: "C3", name: "büro" },
];
const clean: Export = [
  ["users.json", users],
  ["channels.json", listed],
  ["general/2024-03-04.json", day("The build is green again.", 40)],
  ["技術/2024-03-04.json", day("We never deploy on Fridays.", 40)],
  ["büro/2024-03-04.json", day("Always label the ticket.")],
];
const expected = await collectExport(asFolder(clean));

const renamed = (rename: (path: string) => string): Export =>
  clean.map(([path, content]) => [rename(path), content]);
const replacing = (path: string, content: unknown): Export => [
  ...clean.filter(([other]) => other !== path),
  [path, content],
];

/** Changes the record of each entry in a ZIP's central directory. */
function withHeaders(zip: string, change: (header: Buffer) => void): string {
  const bytes = readFileSync(zip);
  for (let from = bytes.indexOf("PK\x01\x02"); from >= 0; from = bytes.indexOf("PK\x01\x02", from + 1)) {
    change(bytes.subarray(from));
  }
  writeFileSync(zip, bytes);
  return zip;
}

test("a clean export is read whole, and nothing is written beside it", async () => {
  expect(expected).toMatchObject({ read: 81, kept: 81, problems: [] });
  expect(expected.rules.map(({ source }) => source.channel)).toEqual(["技術", "büro"]);
  const zip = await asZip(clean);
  const progress: number[] = [];
  expect(await collectExport(zip, { onProgress: (read, inAll) => progress.push(read / inAll) })).toEqual(
    expected,
  );
  expect(progress.at(-1)).toBe(1);
  expect(readdirSync(dirname(zip))).toEqual(["export.zip"]);
});

describe("gives the same result", () => {
  test.each<[string, Export]>([
    ["unpacked and zipped again inside a folder", renamed((path) => `Downloads/Acme Slack export/${path}`)],
    [
      "with a Mac's extra entries",
      [
        ...clean,
        ...clean.map(([path]): Export[0] => [`__MACOSX/${path}`, "\0"]),
        ["general/._2024-03-04.json", "\0"],
      ],
    ],
    ["with byte order marks", clean.map(([path, content]) => [path, `\ufeff${bytesOf(content)}`])],
    ["with decomposed names", renamed((path) => path.normalize("NFD"))],
    ["with names garbled by Windows", renamed((path) => path.replace("技術", "µèÇΦíô"))],
    [
      "with other files",
      [
        ...clean,
        ["canvases.json", "{"],
        ["general/notes.txt", ""],
        ["general/attachments/2024-03-04.json", "{"],
      ],
    ],
  ])("%s", async (_, files) => {
    expect(await collectExport(await asZip(files))).toEqual(expected);
    expect(await collectExport(asFolder(files))).toEqual(expected);
  });

  test("for a channel named 技術 in a ZIP without the UTF-8 flag", async () => {
    const zip = withHeaders(await asZip(clean), (header) =>
      header.writeUInt16LE(header.readUInt16LE(8) & ~0x800, 8),
    );
    expect(await collectExport(zip)).toEqual(expected);
  });

  test("for folders that channels.json lacks, but for their ids", async () => {
    const rules = expected.rules.map((rule) => ({
      ...rule,
      source: { ...rule.source, channelId: undefined },
    }));
    expect(await collectExport(asFolder(replacing("channels.json", listed.slice(0, 1))))).toEqual({
      ...expected,
      rules,
    });
  });

  test("for Enterprise Grid's layout", async () => {
    const grid = renamed((path) => (path === "users.json" ? "org_users.json" : `teams/acme/${path}`));
    expect(await collectExport(asFolder(grid))).toEqual(expected);
  });

  test("with a copy of a day file, whose messages count once", async () => {
    const findings = await collectExport(
      asFolder([...clean, ["büro/2024-03-04 (1).json", day("Always label the ticket.")]]),
    );
    expect(findings).toEqual({ ...expected, read: 82, dropped: { duplicate: 1 } });
  });
});

describe("a full export", () => {
  const secret = day("Never tell customers of the takeover.");
  const full: Export = [
    ...clean,
    [
      "groups.json",
      [
        { id: "G1", name: "leads" },
        { id: "G2", name: "役員" },
      ],
    ],
    ["dms.json", [{ id: "D0000001" }]],
    ["mpims.json", [{ id: "G3", name: "mpdm-a--b-1" }]],
    ...["leads", "leads copy", "σ╜╣σôí", "D0000001", "D0000002", "mpdm-a--b-1", "mpdm-c--d-1"].map(
      (folder): Export[0] => [`${folder}/2024-03-04.json`, secret],
    ),
  ];

  test("is read without its private channels and direct messages", async () => {
    expect(await collectExport(asFolder(full))).toEqual(expected);
  });

  test("gives a private channel when it is named", async () => {
    const { kept, rules } = await collectExport(asFolder(full), { channels: ["#Leads", "C3"] });
    expect(kept).toBe(2);
    expect(rules.find(({ source }) => source.private)?.text).toBe("Never tell customers of the takeover.");
  });

  test.each(["D0000001", "mpdm-a--b-1", "mpdm-c--d-1"])("never gives %s", async (name) => {
    await expect(collectExport(asFolder(full), { channels: [name] })).rejects.toThrow("has no channel");
  });

  test("whose list of private channels is damaged gives only the listed public ones", async () => {
    const findings = await collectExport(asFolder([...full, ["groups.json", "[{"]]));
    expect(findings).toMatchObject({ kept: 81, rules: expected.rules });
    expect(findings.problems).toContainEqual({ where: "groups.json", why: "is not valid JSON" });
    expect(findings.problems).toContainEqual({
      where: "leads",
      why: "is on no channel list and may be private",
    });
  });
});

describe("damage", () => {
  test("to a day file or a record is skipped, counted and named", async () => {
    const findings = await collectExport(
      await asZip([
        ...clean,
        ["general/2024-03-05.json", '[{"text": "cut sho'],
        ["general/2024-03-06.json", { messages: [] }],
        ["general/2024-03-07.json", Buffer.from("[]", "utf16le").fill(0xff, 0, 1)],
        ["general/2024-03-08.json", [null, { user: "U0", text: "Still read.", ts: at(4, 9) }]],
      ]),
    );
    expect(findings).toMatchObject({ read: 86, kept: 82, dropped: { damaged: 4 } });
    expect(findings.problems).toEqual([
      { where: "general/2024-03-05.json", why: "is not valid JSON" },
      { where: "general/2024-03-06.json", why: "is not a JSON list" },
      { where: "general/2024-03-07.json", why: "is not UTF-8 text" },
      { where: "general/2024-03-08.json, record 1", why: "is not a message" },
    ]);
  });

  test("that leaves valid JSON is caught by the checksum", async () => {
    const zip = await asZip(clean, false);
    writeFileSync(zip, readFileSync(zip, "latin1").replace("label", "eater"), "latin1");
    const { problems } = await collectExport(zip);
    expect(problems).toEqual([
      { where: "büro/2024-03-04.json", why: "cannot be read: its checksum is wrong" },
    ]);
  });

  test("by an entry that unpacks to more than it declared stops at that entry", async () => {
    const zip = withHeaders(await asZip(clean), (header) => {
      if (header.toString("utf8", 46, 54) === "general/") header.writeUInt32LE(10, 24);
    });
    expect(await collectExport(zip)).toMatchObject({ kept: 41, dropped: { damaged: 1 } });
  });
});

describe("refuses with one message", () => {
  function truncated(file: string, bytes: number): string {
    truncateSync(file, bytes);
    return file;
  }
  function withDays(count: number, bytes: number): string {
    const days = Array.from({ length: count }, (_, index): Export[0] => [
      `general/2023-01-01 (${index}).json`,
      "",
    ]);
    const folder = asFolder([...clean, ...days]);
    for (const [path] of days) truncated(join(folder, path), bytes);
    return folder;
  }

  test.each<[string, () => string | Promise<string>]>([
    ["there is no such file or folder", () => join(asFolder([]), "missing.zip")],
    ["it has no users.json", () => asFolder([])],
    ["it has no users.json", () => asZip([["package.json", {}]])],
    ["it has neither channels.json nor", () => asFolder([["users.json", []]])],
    ["neither a folder nor a complete ZIP", () => join(asFolder(clean), "users.json")],
    ["neither a folder nor a complete ZIP", async () => truncated(await asZip(clean), 900)],
    [
      "has a password",
      async () => withHeaders(await asZip(clean), (header) => header.writeUInt16LE(0x801, 8)),
    ],
    [
      "holds several exports (a, b)",
      () => asFolder([...renamed((path) => `a/${path}`), ...renamed((path) => `b/${path}`)]),
    ],
    ["cannot tell members from guests", () => asFolder(replacing("users.json", "[{"))],
    ["over the limit of 128 MB for one file", () => withDays(1, 129 * 1024 ** 2)],
    ["over the limit of 4 GB", () => withDays(33, 127 * 1024 ** 2)],
  ])("%s", async (message, make) => {
    const error = await collectExport(await make()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(message);
  });
});

test("slackdump's empty organisation makes nobody an outsider", async () => {
  const dumped = users.map((user) => ({
    ...user,
    enterprise_user: { id: "", enterprise_id: "", teams: null },
  }));
  const stranger: Export[0] = ["general/2024-03-05.json", [{ user: "UOTHER", text: "Hello", ts: at(1, 9) }]];
  const findings = await collectExport(asFolder([...replacing("users.json", dumped), stranger]));
  expect(findings).toEqual({ ...expected, read: 82, dropped: { outsider: 1 } });
});

test("a channel's purpose or topic is offered, unless it is private, off-topic, archived or Slack's own", async () => {
  const channel = (name: string, value: string, more = {}) => ({
    id: name,
    name,
    purpose: { value },
    ...more,
  });
  const channels = [
    channel("billing", "", { topic: { value: "Invoices &amp; refunds, ask <@U1>" } }),
    channel("general", "Releases, token: hunter2-x9"),
    channel("sofa", "Off-topic talk"),
    channel("all", "This channel is for workspace-wide communication and announcements."),
    channel("old", "The first shop", { is_archived: true }),
    channel("leads", "Salaries", { is_private: true }),
  ];
  const named = channels.map(({ name }) => name);
  expect(
    (await collectExport(asFolder(replacing("channels.json", channels)), { channels: named })).purposes,
  ).toEqual([
    { channel: "general", text: "Releases, token: [redacted]" },
    { channel: "billing", text: "Invoices & refunds, ask @someone" },
  ]);
});

test("no folder passes for public while channels.json, which can mark one as private, is damaged", async () => {
  const findings = await collectExport(asFolder(replacing("channels.json", "[{")));
  expect(() => requireMostKept(findings)).toThrow(/no messages.*channels\.json is not valid JSON/);
});

test("an export of which most files cannot be read is refused, however much the rest holds", async () => {
  const broken = [1, 2, 3, 4].map((date): Export[0] => [`general/2024-02-0${date}.json`, "[{"]);
  await expect(collectExport(asFolder([...clean, ...broken]))).rejects.toThrow(
    /4 of 7 day files.*is not valid JSON/,
  );
});
