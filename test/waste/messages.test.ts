import { expect, it } from "vitest";
import type { CompanyContext } from "../../src/context.ts";
import { noticeOf } from "../../src/waste/messages.ts";

it("shows no end of a secret that lies where a long run's last lines are cut", () => {
  const secret = `ghp_${"Zq7".repeat(12)}`;
  const { blocks } = noticeOf({ company: { id: "acme" } } as CompanyContext, {
    ...{ kind: "long_run", id: "run", agent: { id: "ada", name: "Ada" }, since: new Date() },
    ...{ summary: "Ada has been running for over 6 h", story: "One run has gone on." },
    quote: `pushing with ${secret}\n${"ok ".repeat(390)}the end`,
  });
  expect(JSON.stringify(blocks)).toContain("the end");
  expect(JSON.stringify(blocks)).not.toContain("Zq7Zq7");
});
