import { companiesInUse } from "../../db/company-state.ts";
import { messagesUnder } from "../../db/messages.ts";
import { listStanding } from "../../db/notices.ts";
import { activeProposals } from "../../db/proposal-lists.ts";
import type { Loop } from "../base/loop.ts";
import { type CompanyContext, inTransaction } from "../context.ts";
import { CARD_KEY, ruleIn } from "../directives/rules/card.ts";
import { deliverNotices } from "../notices/deliver.ts";
import { resolveNotice } from "../notices/notices.ts";
import { listCompanies } from "../paperclip/companies.ts";
import { saveProposal, withProposal } from "../proposals/save.ts";
import { createCourier } from "../slack/courier.ts";
import { revise } from "../slack/outbox.ts";

const ENDED = "This was for a company that is no longer in Paperclip, so there is nothing to do.";

/**
 * Ends the notices and cards of each company that Kiki no longer serves and Paperclip no longer has, as after
 * a reinstall. Returns the couriers that take those edits to Slack.
 */
export async function endFormerCompanies(served: CompanyContext[]): Promise<Loop[]> {
  const [any] = served;
  if (!any) return [];
  const others = (await companiesInUse(any.db)).filter(
    (id) => !served.some(({ company }) => company.id === id),
  );
  const existing = others.length > 0 ? await listCompanies(any.paperclip) : [];
  const former = others
    .filter((id) => !existing.some((company) => company.id === id))
    .map((id) => ({ ...any, company: { ...any.company, id }, memory: {}, wakeCourier: () => {} }));
  for (const ctx of former) await endMessages(ctx);
  const couriers = former.map(createCourier);
  for (const courier of couriers) courier.wake();
  return couriers;
}

async function endMessages(ctx: CompanyContext): Promise<void> {
  for (const { issueId } of await activeProposals(ctx)) {
    const ended = { gone: true, pendingChange: null, resultDue: false, questions: [] };
    await withProposal(ctx, issueId, (proposal) => saveProposal(ctx, proposal, ended));
  }
  await inTransaction(ctx, async (tx) => {
    for (const { key, content } of await messagesUnder(tx, CARD_KEY))
      if (ruleIn(content.payload)?.status === "offered") await revise(tx, key, `${content.text}\n${ENDED}`);
    for (const { key, kind } of await listStanding(tx, {}))
      if (kind !== "list") await resolveNotice(tx, key, ENDED);
  });
  await deliverNotices(ctx);
}
