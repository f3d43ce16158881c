import { describe, expect, it } from "vitest";
import type { DeliverySummary } from "../../db/directives/deliveries.ts";
import { HOUR, later, SECOND } from "../../src/base/time.ts";
import { dueChecks } from "../../src/directives/delivery/deliver.ts";

const now = new Date("2026-03-02T12:00:00Z");

function company(change: Partial<DeliverySummary> = {}) {
  return Array.from({ length: 150 }, (_, index) => {
    const checkedAt = later(now, -HOUR - index * SECOND);
    const delivery: DeliverySummary = {
      ...{ agentId: `${index}`, status: "written", wantedHash: "a", agentUpdatedAt: "2026-01", checkedAt },
      ...{
        statusSince: checkedAt,
        detail: null,
        path: null,
        writtenAt: null,
        restores: [],
        failures: 0,
        notice: null,
      },
      ...change,
    };
    return { agent: { updatedAt: "2026-01" }, wantedHash: "a", delivery };
  });
}

describe("a turn of the poll, with 150 agents", () => {
  it("reads one file when nothing changed: the one unread for longest", () => {
    expect(dueChecks(company(), now).map(({ delivery }) => delivery.agentId)).toEqual(["149"]);
    expect(dueChecks(company({ checkedAt: now }), now)).toEqual([]);
    expect(dueChecks(company({ status: "not_read" }), now)).toEqual([]);
  });

  it("reads three when all of them are busy", () => {
    expect(dueChecks(company({ agentUpdatedAt: "earlier" }), now)).toHaveLength(3);
  });

  it("takes a new agent before a change for everyone, and before a first round", () => {
    const hire = { agent: { updatedAt: "2026-03" }, wantedHash: "a" };
    const neverChecked = company().map(({ delivery: _, ...rest }) => rest);
    for (const others of [company({ wantedHash: "old" }), neverChecked]) {
      const due = dueChecks([...others, hire], now);
      expect(due[0]).toBe(hire);
      expect(due).toHaveLength(30);
    }
  });

  it("pauses between tries of a write that keeps failing", () => {
    const failing = company({ status: "pending", failures: 3, checkedAt: now });
    expect(dueChecks(failing, later(now, 19 * SECOND))).toEqual([]);
    expect(dueChecks(failing, later(now, 20 * SECOND))).toHaveLength(30);
  });
});
