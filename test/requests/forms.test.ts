import { describe, expect, it } from "vitest";
import { type BudgetPolicy, stoppedBudgets } from "../../src/paperclip/budgets.ts";
import { asLiteralBlock } from "../../src/paperclip/comments.ts";
import { interactionCardSchema } from "../../src/paperclip/interactions.ts";
import { fitsSlack, formFor } from "../../src/requests/forms.ts";
import type { AgentRequest, Ask } from "../../src/requests/request.ts";
import { shownText } from "../sandbox/slack/index.ts";

const requestOf = (ask: Ask): AgentRequest => ({ key: "request:x", since: 0, ask, words: "", issues: [] });
const cardOf = (kind: string, payload: object) =>
  requestOf({ kind: "interaction", id: "x", card: interactionCardSchema.parse({ kind, payload }) });
const labelled = (count: number, label = "Choice") =>
  Array.from({ length: count }, (_, index) => ({ id: `id${index}`, label: `${label} ${index}` }));

const policy: BudgetPolicy = {
  ...{ policyId: "p", scopeType: "agent", scopeId: "a", scopeName: "Data", windowStart: "" },
  ...{ windowKind: "calendar_month_utc", amount: 5000, observedAmount: 5200 },
  ...{ status: "hard_stop", hardStopEnabled: true, pauseReason: "budget" },
};

describe("a budget", () => {
  const read = (amount: string) =>
    formFor(requestOf({ kind: "budget", policy, stoppedIssues: 0 }), "raise").read({
      answers: { amount },
      selections: {},
    });

  it.each([
    ["75", 7500],
    [" $75.5 ", 7550],
    ["75,50", 7550],
    ["1,200", 120_000],
    ["USD 1 200.05", 120_005],
  ])("reads %j as %i cents", (typed, cents) => expect(read(typed)).toEqual({ parts: [], cents }));

  it.each(["", "1.200", "-80", "+25", "1e3", "80k", "€80", "52", "99999999999"])("refuses %j", (typed) =>
    expect(read(typed).errors).toHaveProperty("amount"),
  );

  it("is still a stop in a new month, and only the spent one of two is", () => {
    const newMonth = { ...policy, status: "ok", observedAmount: 0 };
    const lifetime = { ...policy, policyId: "q", windowKind: "lifetime" };
    const stopped = (...policies: BudgetPolicy[]) => stoppedBudgets({ policies, activeIncidents: [] });
    expect(stopped(newMonth)).toEqual([newMonth]);
    expect(stopped(newMonth, lifetime)).toEqual([lifetime]);
    expect(stopped({ ...newMonth, pauseReason: "manual" })).toEqual([]);
  });
});

describe("a form", () => {
  it("shows a label in full that is too long for Slack's options", () => {
    const options = labelled(2, `${"Keep the old tables ".repeat(5)}for a month, then drop`);
    const request = cardOf("ask_user_questions", {
      questions: [{ id: "q", prompt: "Which?", selectionMode: "single", options }],
    });
    const { blocks } = formFor(request, "answer");
    expect(shownText({ blocks } as Parameters<typeof shownText>[0])).toContain(`2. ${options[1]?.label}`);
  });

  it("holds Paperclip's longest lists, but not verdicts on all of them", () => {
    const question = { id: "q", prompt: "Which?", selectionMode: "single", options: labelled(129) };
    expect(fitsSlack(cardOf("ask_user_questions", { questions: [question] }))).toBe(true);
    expect(
      fitsSlack(cardOf("request_checkbox_confirmation", { prompt: "Which?", options: labelled(200) })),
    ).toBe(true);
    expect(fitsSlack(cardOf("request_item_verdicts", { prompt: "Which?", items: labelled(49) }))).toBe(true);
    expect(fitsSlack(cardOf("request_item_verdicts", { prompt: "Which?", items: labelled(50) }))).toBe(false);
  });
});

it("a person's words cannot leave their block, or mention an agent", () => {
  const block = asLiteralBlock("```\n@CEO [x](agent://1) C:\\new\nann@example.com https://example.com", [
    "ceo",
  ]);
  expect(block).toMatch(/^````text\n.*\nann@example.com https:\/\/example.com\n````$/s);
  expect(block).not.toMatch(/@CEO|agent:\/\/|\\n/);
});
