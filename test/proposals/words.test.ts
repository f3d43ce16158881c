import { describe, expect, it } from "vitest";
import type { Proposal } from "../../db/proposals.ts";
import { UNSENT } from "../../src/base/pending-write.ts";
import type { CompanyContext } from "../../src/context.ts";
import { blankProposal } from "../../src/proposals/card-state.ts";
import { standingOf } from "../../src/proposals/standing.ts";
import { notApplied } from "../../src/proposals/thread.ts";

const ctx = { company: { id: "company" }, now: () => new Date(0) } as CompanyContext;
const proposal: Proposal = { ...blankProposal(ctx, "issue"), authorName: "Mo" };

describe("a member's proposal", () => {
  it("does not say that the member was asked, as the question goes to an agent", () => {
    expect(standingOf(proposal, ["ULEAD"])).toEqual([
      ":speech_balloon: <@ULEAD> asked about this. The answer will come in the thread.",
    ]);
  });
});

describe("an assignment that is not applied", () => {
  function replyNames(agentId: string, why: string): string[] {
    const change = {
      kind: "assign",
      round: 0,
      write: UNSENT,
      textHash: "",
      agentId,
      userId: "ULEAD",
    } as const;
    return Object.keys(notApplied(proposal, change, why));
  }

  it("is told in the thread once for each reason", () => {
    const paused = replyNames("backend", "Backend is paused.");
    expect(paused).toHaveLength(1);
    expect(replyNames("backend", "Backend is paused.")).toEqual(paused);
    expect(replyNames("data", "Data has spent $52 of its $50.")).not.toEqual(paused);
  });
});
