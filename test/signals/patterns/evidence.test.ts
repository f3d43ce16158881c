import { expect, test } from "vitest";
import { found, learn, times } from "../team.ts";

const link = "See <https://github.com/example/shop|the repository>";

test.each([
  { people: 3, messages: 20, holds: true },
  { people: 3, messages: 19, holds: false },
  { people: 2, messages: 200, holds: false },
])("$people people and $messages messages: $holds", async ({ people, messages, holds }) => {
  const tools = await found(
    "tools",
    times(messages, (index) => ({ user: `U${index % people}`, text: link })),
  );
  expect(tools?.support).toEqual(holds ? { people, messages } : undefined);
});

test("a pattern states the period that it covers", async () => {
  const tools = await found(
    "tools",
    times(25, () => ({ text: link })),
  );
  expect(tools?.period).toEqual({ from: "2024-03-04", to: "2024-03-09" });
});

test("one loud person makes no pattern, even when two others echo a little", async () => {
  const text = `Skyhook ist jetzt live :tada: ${link}`;
  const { patterns } = await learn(
    times(1000, (index) => ({ user: index < 8 ? `U${1 + (index % 2)}` : "U0", text })),
  );
  expect(patterns).toEqual([]);
});

test("one loud person does not hide what the others do", async () => {
  const loud = times(2000, () => ({ user: "U4", text: "Der Build läuft nach dem Neustart wieder." }));
  expect((await found("language", [...loud, ...times(100, () => ({}))]))?.value).toBe("en");
});

test("a team split in two has no language", async () => {
  const german = (index: number) => (index % 2 ? { text: "Der Build läuft nach dem Neustart wieder." } : {});
  expect(await found("language", times(200, german))).toBeUndefined();
});

test("guests and outsiders make no pattern", async () => {
  const user = (index: number) => ["UGUEST", "USINGLE", "UOTHER"][index % 3];
  const findings = await learn(times(90, (index) => ({ user: user(index), text: link })));
  expect(findings).toMatchObject({ kept: 0, dropped: { guest: 60, outsider: 30 }, patterns: [] });
});
