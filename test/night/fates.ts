import { HOUR } from "../../src/base/time.ts";
import * as asks from "../sandbox/paperclip/asks.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { delegate, handOver, planFor, type Step } from "../sandbox/paperclip/script.ts";
import { MERGE_IT, NEEDS } from "./causes.ts";
import { slowWork } from "./clock.ts";
import { failure } from "./failures.ts";
import { CLOSING_WORDS } from "./results.ts";
import type { Fate } from "./scenario.ts";
import type { Work, World } from "./world.ts";

export const CLOSE: Step = { do: "status", status: "done", comment: CLOSING_WORDS };
/** So begins the title of a subtask that its agent cancels. */
export const DROPPED = "Rest of";

/** A loop then slows down, as each of its runs costs Paperclip a second of CPU. */
const QUICK_TURNS = 12;
const OVERLOAD_LASTS = HOUR;
/** Paperclip looks up only those on github.com. */
const PULL_REQUEST = "https://example.test/pull/7";

/** What the agent does while the fate still holds. Undefined once it can finish. */
export function untilRemedied(
  world: World,
  work: Work,
  { agentId, wasAskedFor }: { agentId: string; wasAskedFor: boolean },
): Step[] | undefined | Promise<Step[] | undefined> {
  const { company, shorten } = world;
  const [own, partner] = [world.agentId(work.agent), world.agentId(work.partner)];
  const until = (isCured: boolean, steps: Step[]) => (isCured ? undefined : steps);
  const once = (steps: Step[]) => until(work.turns > 0, steps);
  const untilTold = ({ cure }: { cure: string }, steps: Step[]) => until(work.told.includes(cure), steps);
  const nothingUseful = (): Step[] =>
    world.random.pick<Step[]>([[], [{ do: "checkout" }], [{ do: "print", text: "Looking around." }]]);
  const untilAnswered = async (list: string, steps: Step[]) => {
    const asked = await company.request<Json[]>("GET", `/issues/${work.id}/${list}`);
    if (asked.some(({ status }) => status === "pending")) return [];
    return asked.some(({ status }) => ["answered", "accepted", "approved"].includes(status))
      ? undefined
      : steps;
  };
  const untilMerged = async (status: string): Promise<Step[]> => {
    const path = `/issues/${work.id}/work-products`;
    const [pull] = await company.request<Json[]>("GET", path);
    const body = { type: "pull_request", provider: "custom", title: work.title, url: PULL_REQUEST, status };
    if (!pull) return [{ do: "checkout" }, { do: "call", method: "POST", path, body }, CLOSE];
    const merge: Step = {
      do: "call",
      method: "PATCH",
      path: `/work-products/${pull.id}`,
      body: { status: "merged" },
    };
    return [{ do: "checkout" }, ...(work.told.includes(MERGE_IT) ? [merge] : []), CLOSE];
  };
  const finishes = () => undefined;

  const fates: Record<Fate, () => Step[] | undefined | Promise<Step[] | undefined>> = {
    finish: finishes,
    reviewed: finishes,
    wait: finishes,
    login: finishes,
    quota: finishes,
    credit: finishes,
    model: finishes,
    "cancelled blocker": finishes,
    "blocked by its parent": finishes,
    budget: () => once([{ do: "checkout" }]),
    delegate: () => once([{ do: "checkout" }, delegate(`Part of ${work.title}`, partner)]),
    "hand over": () => once([handOver(partner)]),
    doze: () => until(wasAskedFor, nothingUseful()),
    idle: () => until(agentId !== own, nothingUseful()),
    lost: () => untilTold(NEEDS.lost, work.turns === 0 ? [{ do: "comment", body: NEEDS.lost.says }] : []),
    crash: () => untilTold(NEEDS.crash, [{ do: "crash", text: NEEDS.crash.says }]),
    "full disk": () =>
      until(world.repaired.has("full disk"), [
        { do: "crash", text: "Error: EDQUOT: disk quota exceeded, write" },
      ]),
    overload: () =>
      until(Date.now() > (work.firstRunAt ?? 0) + shorten(OVERLOAD_LASTS), [
        failure("claude-cli", "overload"),
      ]),
    hang: () => once([{ do: "checkout" }, { do: "hang" }]),
    loop: () =>
      untilTold(NEEDS.loop, [
        ...(work.turns < QUICK_TURNS ? [] : slowWork(shorten)),
        handOver(agentId === own ? partner : own, NEEDS.loop.says),
      ]),
    release: () => once(planFor("release").normally),
    question: () =>
      untilAnswered("interactions", asks.askQuestions([asks.question("Which logo?", ["Blue", "Green"])])),
    plan: () =>
      untilAnswered("interactions", asks.askToAcceptPlan("1. Copy the table.\n2. Switch the reads.")),
    approval: () =>
      untilAnswered("approvals", asks.askForApproval({ title: "Buy a domain", summary: "It costs $12." })),
    "hand to a person": () => once(asks.handToPerson("Please check the wording.")),
    "dropped subtask": () => once([{ do: "checkout" }, delegate(`${DROPPED} ${work.title}`, partner), CLOSE]),
    "nothing delivered": () => once([{ do: "checkout" }, CLOSE]),
    "open pull request": () => untilMerged("ready_for_review"),
    "closed pull request": () => untilMerged("closed"),
    "block itself": () => untilTold(NEEDS["block itself"], asks.markBlocked(NEEDS["block itself"].says)),
  };
  return fates[work.fate]();
}
