import { recordAudit } from "../../db/audit.ts";
import { money, sentences } from "../base/text.ts";
import { elapsed, later } from "../base/time.ts";
import { readBoard } from "../board/mirror.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { resolveNotice } from "../notices/notices.ts";
import { getAgent, listAgents, setSkipsIdleRuns, skipsIdleRuns } from "../paperclip/agents.ts";
import { cancelRun, findRun, isLive, listRuns } from "../paperclip/runs.ts";
import type { AgentValue } from "../reaper/controls.ts";
import { type Block, section } from "../slack/blocks.ts";
import type { Press, Reply } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { answerByDm, postOnce, revise } from "../slack/outbox.ts";
import { dateTime, inline, mention } from "../slack/text.ts";
import { orderByPress, type Wanted } from "../steering/forms.ts";
import { readAllowances, recordOf, recordsForGood } from "./allowances.ts";
import { type IntendedValue, type RunTarget, undoIntendedButton } from "./controls.ts";
import { skipKey } from "./idle-timers.ts";
import { keyOf } from "./waste.ts";
import { withWasteLock } from "./watch.ts";

const HABITS: Record<IntendedValue["kind"], string> = {
  idle: "wakes up with nothing to do",
  chain: "keeps filing new work",
};

export function skipIdleRuns(press: Press<AgentValue>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  return withWasteLock(ctx, async () => {
    const agent = await setSkipsIdleRuns(ctx.paperclip, value.agentId);
    const name = inline(agent.name, 60);
    if (!skipsIdleRuns(agent))
      return `Paperclip shows no timer for ${name} that skips idle runs. Look at it there.`;
    const words = `${mention(userId)} set ${name} to skip idle runs. Its timer now wakes it only while it has an issue to work on.`;
    await inTransaction(ctx, async (tx) => {
      await postOnce(tx, ...recordOf(press, { key: skipKey(agent.id), upTo: 0 }, words));
      await recordAudit(tx, {
        actor: userId,
        action: "agent.skips_idle",
        detail: `Set ${agent.name} to skip idle runs.`,
      });
      await resolveNotice(tx, keyOf({ kind: "idle", id: agent.id }), words);
    });
    return undefined;
  });
}

export async function markIntended(press: Press<IntendedValue>): Promise<Reply> {
  const { ctx, userId, value } = press;
  const key = keyOf({ kind: value.kind, id: value.agentId });
  const { name } = await getAgent(ctx.paperclip, value.agentId);
  const text = intendedWords(userId, name, value.kind);
  const message = { text, blocks: [withUndo(ctx, text, value)] };
  await withWasteLock(ctx, () =>
    inTransaction(ctx, async (tx) => {
      await resolveNotice(tx, key, `${text} \`/kiki spend\` can undo that.`);
      if ((await readAllowances(tx)).get(key)?.upTo) return;
      await postOnce(tx, ...recordOf(press, { key }, message));
      const detail = `Said that it is intended that ${name} ${HABITS[value.kind]}.`;
      await recordAudit(tx, { actor: userId, action: "waste.intended", detail });
    }),
  );
  return message;
}

export async function undoIntended(press: Press<IntendedValue>): Promise<Reply> {
  const { ctx, userId, value } = press;
  const key = keyOf({ kind: value.kind, id: value.agentId });
  if (!(await readAllowances(ctx)).get(key)?.upTo) return "That is undone already.";
  const { name } = await getAgent(ctx.paperclip, value.agentId);
  const words = `Kiki will tell the leads again if ${inline(name, 60)} ${HABITS[value.kind]}.`;
  await inTransaction(ctx, async (tx) => {
    for (const { key: former, text } of await recordsForGood(tx, key))
      await revise(tx, former, `${text}\nThat was undone.`);
    // A new message, as the search after a restore from a backup sees no edits.
    await postOnce(tx, ...recordOf(press, { key, upTo: 0 }, `${words} ${mention(userId)} asked for that.`));
    const detail = `Took back that it is intended that ${name} ${HABITS[value.kind]}.`;
    await recordAudit(tx, { actor: userId, action: "waste.unintended", detail });
  });
  return words;
}

/** All that is marked as intended, each with its Undo. */
export async function intendedBlocks(ctx: CompanyContext): Promise<Block[]> {
  const allowances = await readAllowances(ctx);
  return (await listAgents(ctx.paperclip, ctx.company.id)).flatMap(({ id, name }) =>
    (["idle", "chain"] as const).flatMap((kind) => {
      const said = allowances.get(keyOf({ kind, id }));
      return said?.upTo ? withUndo(ctx, intendedWords(said.by, name, kind), { kind, agentId: id }) : [];
    }),
  );
}

function intendedWords(userId: string, name: string, kind: IntendedValue["kind"]): string {
  return `${mention(userId)} said it is intended that ${inline(name, 60)} ${HABITS[kind]}, so Kiki tells nobody of that.`;
}

function withUndo(ctx: CompanyContext, text: string, value: IntendedValue): Block {
  return section(text, undoIntendedButton.button(ctx.company.id, "Undo", value));
}

export async function letRun(press: Press<RunTarget>): Promise<undefined> {
  await settle(press, "let it run");
}

/** The work stays stopped: Kiki restarts nothing that a person has stopped. */
export async function stopRun(press: Press<RunTarget>): Promise<Reply | undefined> {
  const { ctx, userId, value } = press;
  const runIds = await liveRunIds(ctx, value);
  const [first] = runIds;
  if (!first) {
    return value.kind === "costly"
      ? "No run is working on it at this moment, so nothing was stopped. *Pause agent* keeps the next one from starting."
      : "That run has ended already, so nothing was stopped.";
  }
  const issue = (await readBoard(ctx)).get(value.issueId ?? "");
  let reply: string | undefined;
  if (issue) {
    const done = `The run is stopped, and Kiki does not restart it. /kiki retry ${issue.identifier} does.`;
    const stop = (runId: string): Wanted => ({
      ...{ issue, kind: "stop", did: "stopped its run", done },
      action: { do: "stop", runId, forGood: true },
    });
    reply = await orderByPress(press, runIds.map(stop));
  } else {
    const status = await cancelRun(ctx.paperclip, first);
    if (isLive({ status })) return `Paperclip still shows the run as ${inline(status)}.`;
    await recordAudit(ctx, { actor: userId, action: "run.stopped", detail: `Stopped the run ${first}.` });
    reply = "The run is stopped.";
  }
  if (!(await liveRunIds(ctx, value)).some((id) => runIds.includes(id)))
    await settle(press, "stopped the run");
  return reply;
}

async function liveRunIds({ paperclip }: CompanyContext, { kind, id }: RunTarget): Promise<string[]> {
  if (kind === "long_run") return isLive((await findRun(paperclip, id)) ?? { status: "" }) ? [id] : [];
  return (await listRuns(paperclip, id))
    .filter((run) => (isLive(run) || run.status === "scheduled_retry") && (run.contextIssueId ?? id) === id)
    .map(({ runId }) => runId);
}

/** Ends the notice until the amount has doubled. The record is a DM, as the issue may not be for the channel. */
async function settle(press: Press<RunTarget>, did: "let it run" | "stopped the run"): Promise<void> {
  const { ctx, userId, value } = press;
  const { kind, from, issueId = "" } = value;
  const key = keyOf(value);
  const issue = (await readBoard(ctx)).get(issueId);
  const upTo = 2 * (kind === "costly" ? from : elapsed(new Date(from), ctx.now()));
  const again =
    kind === "costly"
      ? `Kiki asks again if it reaches ${money(upTo)}.`
      : did === "let it run" && `Kiki asks again if it still runs ${dateTime(later(new Date(from), upTo))}.`;
  const words = (who: string): string => sentences(`${who} ${did}.`, again);
  const record = `${issue ? issueHeading(ctx, issue) : "A long run"}\n${words("You")}`;
  await withWasteLock(ctx, () =>
    inTransaction(ctx, async (tx) => {
      await resolveNotice(tx, key, words(mention(userId)));
      if (!again || upTo < ((await readAllowances(tx)).get(key)?.upTo ?? 0)) return;
      await answerByDm(tx, ...recordOf(press, { key, upTo }, record), userId);
      if (did === "let it run")
        await recordAudit(tx, {
          actor: userId,
          action: "waste.let_run",
          detail: `Let ${issue?.identifier ?? "a long run"} run on.`,
        });
    }),
  );
}
