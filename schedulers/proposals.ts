import { hasAnyProposal } from "../db/proposal-lists.ts";
import type { CompanyContext } from "../src/context.ts";
import { findMissedReactions } from "../src/proposals/missed-reactions.ts";
import { pollProposals } from "../src/proposals/poll.ts";
import { reactionsInterval, readLastScan } from "../src/proposals/reactions.ts";
import { remindOfProposals } from "../src/proposals/reminders.ts";
import type { Job } from "./job.ts";

/** Where no agent proposes, a member still can. */
async function hasProposals(ctx: CompanyContext): Promise<boolean> {
  const { proposals, maintenance } = ctx.company;
  return proposals.fromAgentIds.length > 0 || maintenance.length > 0 || (await hasAnyProposal(ctx));
}

export const proposalJobs: Job[] = [
  {
    name: "poll-proposals",
    task: "keep every proposal up to date",
    every: (company) => company.proposals.every,
    async run(ctx, signal) {
      if (!(await hasProposals(ctx))) return;
      const failures = await pollProposals(ctx, signal);
      // A new database has only now got its cards back. Until they are read, each reaction costs a call to Slack.
      if (!(await readLastScan(ctx))) await findMissedReactions(ctx, signal);
      await remindOfProposals(ctx);
      if (failures.length > 0) throw failures[0];
    },
  },
  // A job of its own, so that neither service's outage holds up the other's work.
  {
    name: "find-missed-reactions",
    task: "read the reactions on proposals",
    every: reactionsInterval,
    run: async (ctx, signal) => (await hasProposals(ctx)) && findMissedReactions(ctx, signal),
  },
];
