import { z } from "zod";
import { findRequest } from "../../../db/requests.ts";
import { withoutSecrets } from "../../base/secrets.ts";
import { shorten } from "../../base/text.ts";
import { readCoverage } from "../../board/coverage.ts";
import { readBoard } from "../../board/mirror.ts";
import type { CompanyContext } from "../../context.ts";
import { ownersOf, readTeam, type Team } from "../../notices/audience.ts";
import { standingNotices } from "../../notices/notices.ts";
import { issueUrl, priorityRank } from "../../paperclip/issues.ts";
import { soleProject } from "../../projects/belonging.ts";
import { proposalOverview } from "../../proposals/overview.ts";
import { recordedIn } from "../../requests/record.ts";
import { withoutMrkdwn } from "../../slack/text.ts";
import { companiesOf, type Operation } from "./operation.ts";
import { type Waiting, waitingSchema } from "./waiting-schema.ts";

const TEXT_LENGTH = 2000;

/** All that waits on people, as Kiki last saw it. */
export const readWaiting: Operation<{ company?: string }, Waiting> = {
  name: "waiting",
  input: z.object({ company: z.string().optional() }),
  output: waitingSchema,
  async run(host, { company }) {
    const waiting: Waiting = { items: [], caveats: [] };
    for (const ctx of await companiesOf(host, company)) {
      const { caveat } = await readCoverage(ctx);
      if (caveat) waiting.caveats.push(`${ctx.company.name}: ${caveat}`);
      const team = await readTeam(ctx);
      waiting.items = waiting.items.concat(
        await waitingNotices(ctx, team),
        await waitingProposals(ctx, team),
      );
    }
    waiting.items.sort(
      (a, b) => priorityRank(a.priority) - priorityRank(b.priority) || a.since.localeCompare(b.since),
    );
    return waiting;
  },
};

async function waitingNotices(ctx: CompanyContext, team: Team): Promise<Waiting["items"]> {
  const board = await readBoard(ctx);
  const items: Waiting["items"] = [];
  for (const notice of await standingNotices(ctx)) {
    const { key, kind, priority, since, audience, belonging, headline, issueIds, takenBy } = notice;
    const recorded = kind === "request" ? recordedIn(await findRequest(ctx, key)) : undefined;
    // Such a notice stands until the outcome is seen, but nobody has anything left to do.
    if (recorded?.answer || notice.waitsFor === "outcome") continue;
    const issue = recorded ? recorded.row.identifier : board.get(issueIds[0] ?? "")?.identifier;
    items.push({
      kind,
      priority,
      since: since.toISOString(),
      waitsFor:
        typeof audience === "string"
          ? ownersOr(audience, team, soleProject(belonging))
          : (await ctx.slack.people.get(audience.userId)).name,
      untrustedSummary: withoutMrkdwn(headline),
      untrustedText: startOf(recorded?.request.words),
      taken: takenBy !== undefined,
      ...whereIs(ctx, issue),
    });
  }
  return items;
}

async function waitingProposals(ctx: CompanyContext, team: Team): Promise<Waiting["items"]> {
  const { open, unassigned, waiting } = await proposalOverview(ctx);
  const groups = [
    [open, "to approve or reject"],
    [waiting, "to approve or reject, once there is room for its card"],
    [unassigned, "approved, to assign"],
  ] as const;
  return groups.flatMap(([proposals, wanted]) =>
    proposals.map(({ identifier, title, summary, priority, proposedAt, projectId }) => ({
      kind: "proposal" as const,
      priority,
      since: proposedAt.toISOString(),
      waitsFor: ownersOr("approvers", team, projectId),
      untrustedSummary: `${identifier} ${withoutSecrets(title)} · A proposal, ${wanted}`,
      untrustedText: startOf(summary),
      taken: false,
      ...whereIs(ctx, identifier),
    })),
  );
}

function ownersOr(role: string, team: Team, projectId: string | null | undefined): string {
  return ownersOf(team, projectId).length > 0 ? "owners" : role;
}

function startOf(text: string | undefined): string | undefined {
  return text ? shorten(withoutSecrets(text), TEXT_LENGTH) : undefined;
}

function whereIs(
  ctx: CompanyContext,
  issue?: string | null,
): Pick<Waiting["items"][number], "company" | "issue" | "url"> {
  return { company: ctx.company.name, ...(issue && { issue, url: issueUrl(ctx.paperclip, issue) }) };
}
