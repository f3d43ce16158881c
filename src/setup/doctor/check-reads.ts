import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { HOUR, later } from "../../base/time.ts";
import { readHistory } from "../../board/history.ts";
import type { Named } from "../../config/company.ts";
import { listAgentRows } from "../../paperclip/agents.ts";
import { listApprovals, listOpenDecisions } from "../../paperclip/approvals.ts";
import { readAttentionFeed } from "../../paperclip/attention.ts";
import { areAllOpenIssues, walkChangedRows, walkOpenRows } from "../../paperclip/board-rows.ts";
import { readBudgets } from "../../paperclip/budgets.ts";
import type { Paperclip } from "../../paperclip/client.ts";
import { listComments } from "../../paperclip/comments.ts";
import { readCostsByProject, readOwnCost } from "../../paperclip/costs.ts";
import { listDeliverables } from "../../paperclip/deliverables.ts";
import { PaperclipError } from "../../paperclip/error.ts";
import type { UnreadableRow } from "../../paperclip/fields.ts";
import { findIssueDetail, readWaits } from "../../paperclip/issue-detail.ts";
import { listLackingFeatures } from "../../paperclip/release.ts";
import { listFirings, listRoutines, readDrain } from "../../paperclip/routines.ts";
import { listLatestRuns, listLiveRuns, listRuns } from "../../paperclip/runs.ts";
import { listUsers } from "../../paperclip/users.ts";
import { readAgentWork } from "../../paperclip/work-done.ts";
import type { Report } from "./report.ts";

const UPGRADE = "If Paperclip was just upgraded, upgrade Kiki too.";

/** Makes the reads that the running bot makes: of the company, and of one open issue if there is one. */
export async function checkReads(report: Report, shared: Paperclip, { id, name }: Named): Promise<void> {
  const paperclip = shared.within(id);
  const now = paperclip.now();
  const hourAgo = later(now, -HOUR);
  const failedBefore = report.failures.size;
  const open = new Set<string>();

  function read<T>(what: string, run: () => Promise<T>): Promise<T | undefined> {
    return report.check(`${name}, ${what}`, () =>
      run().catch((error) => {
        if (!(error instanceof PaperclipError) || error.status === undefined) throw error;
        throw new UserError(`${error.message}. ${UPGRADE}`);
      }),
    );
  }

  await read("issues", async () => {
    const unreadable: UnreadableRow[] = [];
    for await (const rows of walkOpenRows(paperclip, id)) {
      for (const issue of rows.issues) open.add(issue.id);
      unreadable.push(...rows.unreadable);
    }
    await walkChangedRows(paperclip, id, hourAgo).next();
    await areAllOpenIssues(paperclip, id, open);
    requireReadable(unreadable, "issue");
  });
  await read("agents", async () => requireReadable((await listAgentRows(paperclip, id)).unreadable, "agent"));
  await read("routines", async () => {
    const { routines = [], unreadable = [] } = (await listRoutines(paperclip, id)) ?? {};
    if (routines[0]) await listFirings(paperclip, routines[0].id);
    await readDrain(paperclip);
    requireReadable(unreadable, "routine");
  });
  await read("approvals", () => listApprovals(paperclip, id, "pending"));
  await read("decisions", () => listOpenDecisions(paperclip, id));
  await read("budgets", () => readBudgets(paperclip, id));
  await read("what needs attention", () => readAttentionFeed(paperclip, id));
  await read("people", () => listUsers(paperclip, id));
  await read("runs and costs", () => readAgentWork(paperclip, id, { from: hourAgo, to: now }));
  await read("runs and costs", async () => {
    await listLiveRuns(paperclip, id);
    await listLatestRuns(paperclip, id, { limit: 5, withUsage: true });
    await readCostsByProject(paperclip, id, hourAgo);
  });
  const [issueId] = open;
  if (issueId) {
    for (const part of [
      findIssueDetail,
      readWaits,
      readHistory,
      listComments,
      listRuns,
      listDeliverables,
      readOwnCost,
    ])
      await read<unknown>("an issue", () => part(paperclip, issueId));
  }
  if (report.failures.size === failedBefore)
    report.ok(
      `${name}, reads`,
      `Kiki can read all that it needs, and sees ${plural(open.size, "open issue")}`,
    );

  const hidden = paperclip.traits.withheld.get(id)?.issueIds.size;
  if (hidden) report.warn(`${name}, privacy`, `Kiki does not watch private tasks, and leaves out ${hidden}.`);
  const lacking = await read("features", () => listLackingFeatures(paperclip, id));
  if (lacking?.length)
    report.warn(`${name}, features`, `this Paperclip lacks ${lacking.join("; ")}. Kiki works without them.`);
}

function requireReadable(rows: readonly UnreadableRow[], noun: string): void {
  const [first] = rows;
  if (!first) return;
  throw new UserError(
    `Kiki cannot read ${plural(rows.length, noun)}, such as ${first.name} (${first.problem}). ${UPGRADE}`,
  );
}
