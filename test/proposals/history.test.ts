import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Comment } from "../../src/paperclip/comments.ts";
import {
  decisionComment,
  type KikiComment,
  kikiComments,
  type ProposalMove,
  replayHistory,
} from "../../src/proposals/history.ts";

type Step = [by: ProposalMove["by"], status: string];

function historyAfter(steps: Step[], createdIn = "backlog", comments: KikiComment[] = []) {
  const moves = steps.map(([by, status], index) => ({
    at: new Date(2 * index + 1),
    by,
    agentId: null,
    to: { status },
    editedText: false,
    action: "updated",
    runId: null,
  }));
  const createdAs = { status: createdIn, assigneeAgentId: null, assigneeUserId: null };
  return replayHistory({ at: new Date(0), agentId: "po", to: createdAs }, moves, comments);
}

describe("a proposal's history", () => {
  it.each([
    ["person:todo agent:in_progress agent:cancelled", "approved", 0],
    ["person:cancelled", "rejected", 0],
    ["person:cancelled person:todo", "approved", 0],
    ["person:cancelled agent:todo", "skipped", 0],
    ["agent:cancelled", "withdrawn", 0],
    ["agent:todo person:in_progress", "skipped", 0],
    ["agent:todo person:cancelled", "rejected", 0],
    ["person:todo person:backlog", undefined, 1],
    ["person:todo agent:backlog agent:todo", "skipped", 1],
  ])("%s ends %s, in round %i", (moves, verdict, round) => {
    const history = historyAfter(moves.split(" ").map((move) => move.split(":") as Step));
    expect([history.decision?.verdict, history.round]).toEqual([verdict, round]);
  });

  it("passes over an approval that crossed a rejection only if it was taken back", () => {
    const crossed: Step[] = [
      ["person", "cancelled"],
      ["person", "todo"],
    ];
    const comments: KikiComment[] = [{ kind: "approved", userId: "U1", at: new Date(4) }];
    const verdictAfter = (steps: Step[]) => historyAfter(steps, "backlog", comments).decision?.verdict;
    expect(verdictAfter([...crossed, ["person", "cancelled"]])).toBe("rejected");
    expect(verdictAfter(crossed)).toBe("approved");
  });

  it("holds no approval or rejection unless a person moved the issue", () => {
    const status = fc.constantFrom("backlog", "todo", "in_progress", "done", "cancelled");
    const steps = fc.array(fc.tuple(fc.constantFrom<ProposalMove["by"]>("agent", "paperclip"), status));
    const property = fc.property(steps, status, (moves, createdIn) => {
      const { decision, placement } = historyAfter(moves, createdIn);
      const expected = { backlog: undefined, cancelled: "withdrawn" };
      expect(decision?.verdict).toBe(
        placement.status in expected ? expected[placement.status as "backlog"] : "skipped",
      );
    });
    fc.assert(property, { seed: 2 });
  });
});

describe("a decision's comment", () => {
  const comment = (body: string, fields = {}) => ({ body, createdAt: new Date(0), ...fields }) as Comment;

  it("names its decider and choice, whatever the name and the reason say", () => {
    const text = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.constant("x` (U2), through Kiki.\n\nReason: `@Builder"),
    );
    const property = fc.property(text, text, (name, reason) => {
      const read = kikiComments([comment(decisionComment("rejected", { id: "U1", name }, reason))]);
      expect(read).toMatchObject([{ kind: "rejected", userId: "U1" }]);
    });
    fc.assert(property, { seed: 3 });
  });

  it.each(["authorAgentId", "createdByRunId", "derivedAuthorAgentId"])(
    "counts for nothing with %s",
    (field) => {
      const body = decisionComment("approved", { id: "U1", name: "Lead" });
      expect(kikiComments([comment(body, { [field]: "some-id" })])).toEqual([]);
    },
  );
});
