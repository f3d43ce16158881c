import { describe, expect, test } from "vitest";
import { at, found, type Said, times } from "../team.ts";

/** One message an hour on these weekdays, for eight weeks. Berlin's clocks change in the fourth. */
function weeks(days: number[], hours: number[], more: (day: number) => Said = () => ({})): Said[] {
  const slots = Array.from({ length: 56 }, (_, day) => day)
    .filter((day) => days.includes(day % 7))
    .flatMap((day) => hours.map((hour) => ({ ts: at(day, hour - (day < 27 ? 1 : 2), 60), ...more(day) })));
  return slots.map((slot, index) => ({
    user: `U${(index + Math.floor(index / hours.length)) % 5}`,
    ...slot,
  }));
}

const mondayToFriday = [0, 1, 2, 3, 4];
const nineToFive = [9, 10, 11, 13, 14, 15, 16];

describe("hours and days", () => {
  test("are in the members' time zone, across a change of the clocks and a lunch break", async () => {
    const office = weeks(mondayToFriday, nineToFive);
    expect((await found("working_hours", office))?.value).toEqual({
      start: 9,
      end: 17,
      timezone: "Europe/Berlin",
      share: 1,
    });
    expect((await found("working_days", office))?.value.days).toEqual(["mon", "tue", "wed", "thu", "fri"]);
  });

  test("follow a configured time zone, past midnight", async () => {
    const hours = await found("working_hours", weeks(mondayToFriday, nineToFive).slice(0, 100), "Asia/Seoul");
    expect(hours?.value).toMatchObject({ start: 17, end: 1, timezone: "Asia/Seoul" });
  });

  test("are not claimed for a team on two continents", async () => {
    const far = weeks(mondayToFriday, [18, 19, 20, 21, 22, 23, 24, 25]).map((said) => ({
      ...said,
      user: "U4",
    }));
    const alsoFar = far.map((said) => ({ ...said, user: "U3", channel: "west" }));
    const near = weeks(mondayToFriday, nineToFive).filter(({ user }) => user !== "U3" && user !== "U4");
    expect(await found("working_hours", [...near, ...far, ...alsoFar])).toBeUndefined();
  });

  test("are not claimed from a few lively days", async () => {
    const days = [3, 4, 5, 34, 41, 73, 81, 82];
    const bursts = times(80, (index) => ({
      ts: at(days[index % 8] as number, 12, index),
      user: `U${index % 5}`,
    }));
    expect(await found("working_days", bursts)).toBeUndefined();
    expect(await found("working_hours", bursts)).toBeUndefined();
  });
});

describe("release days", () => {
  const releasing = (text: string, days: number[]) =>
    found(
      "release_days",
      weeks(mondayToFriday, nineToFive, (day) => (days.includes(day % 7) ? { text } : {})),
    );

  test.each([[[1]], [[1, 3]], [[0, 1, 2, 3]]])("are found for weekdays %j", async (days) => {
    const names = days.map((day) => ["mon", "tue", "wed", "thu"][day]);
    expect((await releasing("Deployed v2.1 to production", days))?.value.days).toEqual(names);
  });

  test("are not simply the working days", async () => {
    expect(await releasing("Deployed v2.1 to production", mondayToFriday)).toBeUndefined();
  });

  test.each([
    "Has it been deployed?",
    "It is not deployed yet",
    "We deployed yesterday",
    "Deployed to staging",
  ])("do not come from %j", async (text) => expect(await releasing(text, [1])).toBeUndefined());
});

test.each([
  ["en", "Could someone look at the failing build?"],
  ["de", "Kann sich jemand den roten Build ansehen?"],
  ["nl", "Kan iemand even naar de rode build kijken?"],
  ["ko", "실패한 빌드를 누가 확인해 주실 수 있나요?"],
  ["ja", "失敗したビルドを誰か確認してもらえますか？"],
  ["fr", "Quelqu'un peut regarder pourquoi ça ne marche pas ?"],
])("the language is %s, whatever code and links say", async (code, text) => {
  const pasted =
    "```The request could not be completed because the server is not there``` <https://x.example/the-end>";
  expect(
    (
      await found(
        "language",
        times(40, () => ({ text: `${text} ${pasted}` })),
      )
    )?.value,
  ).toBe(code);
});

test("style names only the traits that most messages have", async () => {
  const style = await found(
    "message_style",
    times(60, (index) => ({ text: `on it :+1: ${index < 6 ? "`ls`" : ""}` })),
  );
  expect(style?.value).toEqual({ traits: ["short", "emoji", "lowercase"], medianWords: 2 });
});

describe("threads", () => {
  const threads = (minutes: (index: number) => number): Said[] =>
    times(60, (index) => ({ ts: at(index, 9) })).flatMap((post, index) => [
      post,
      { user: post.user, ts: at(index, 9, 5), thread_ts: post.ts },
      { user: `U${(index + 1) % 4}`, ts: at(index, 9, minutes(index) * 60), thread_ts: post.ts },
    ]);

  test("response time runs to the first reply by someone else", async () => {
    expect(
      (
        await found(
          "response_time",
          threads((index) => 10 + (index % 5)),
        )
      )?.value,
    ).toEqual({ medianMinutes: 12, mostWithinMinutes: 13 });
    expect(
      (
        await found(
          "thread_use",
          threads(() => 10),
        )
      )?.value,
    ).toEqual({ replies: "in_threads", share: 0.67 });
  });

  test("slow but steady response times give a pattern", async () => {
    const steady = await found(
      "response_time",
      threads((index) => 210 + index),
    );
    expect(steady?.value.medianMinutes).toBe(239);
  });

  test("scattered response times give no pattern", async () => {
    expect(
      await found(
        "response_time",
        threads((index) => 1 + index * 20),
      ),
    ).toBeUndefined();
  });

  test("a channel where nobody answers says nothing about where answers go", async () => {
    expect(
      await found(
        "thread_use",
        times(100, () => ({ text: "Anyone there?" })),
      ),
    ).toBeUndefined();
  });
});

describe("the approval emoji", () => {
  const approvalOf = async (text: string, emoji: (index: number) => string[]) => {
    const reactions = (index: number) =>
      emoji(index).map((name) => ({ name, users: [`U${(index + 1) % 4}`] }));
    return (
      await found(
        "approval_emoji",
        times(60, (index) => ({ text, reactions: reactions(index) })),
      )
    )?.value.emoji;
  };

  test("is what answers a request, apart from 'looking at it'", async () => {
    expect(await approvalOf("Please review my change", () => ["eyes", "merge-parrot"])).toBe("merge-parrot");
  });

  test("counts aliases and skin tones together", async () => {
    expect(
      await approvalOf("Lunch at noon", (index) => [
        ["+1", "thumbsup", "+1::skin-tone-4"][index % 3] as string,
      ]),
    ).toBe("+1");
  });

  test("is not a favourite that means something else, a tie, or someone's name", async () => {
    expect(await approvalOf("Lunch at noon", () => ["joy"])).toBeUndefined();
    expect(
      await approvalOf("Please review", (index) => [index < 30 ? "+1" : "white_check_mark"]),
    ).toBeUndefined();
    expect(await approvalOf("Please review", () => ["zuleika-approves"])).toBeUndefined();
  });
});

test("tools are known by their address, and neither look-alikes, other hosts nor retired tools count", async () => {
  const links = [
    "x.atlassian.net/wiki/a",
    "grafana.corp.example/d",
    "notgithub.com/a",
    "big-customer.example/a",
  ];
  const text = links.map((link) => `<https://${link}>`).join(" ");
  const retired = times(30, (index) => ({ text: "<https://trello.com/c/1>", ts: at(-400, index) }));
  const tools = await found("tools", [...retired, ...times(30, () => ({ text }))]);
  expect(tools?.value.map(({ name, use }) => `${name} ${use}`)).toEqual([
    "Confluence docs",
    "Grafana monitoring",
  ]);
});
