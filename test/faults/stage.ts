import pLimit from "p-limit";
import postgres from "postgres";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { PaperclipAddress } from "../sandbox/paperclip/server.ts";
import { wasAskedFor } from "../sandbox/paperclip/wakes.ts";
import { startSlack } from "../sandbox/slack/index.ts";

export const NUDGE_LIMIT = 2;
const SLOT_SECONDS = 10;

/** A company in Paperclip and its team in Slack, with settings under which a day's work takes seconds. */
export async function setStage(paperclip: PaperclipAddress) {
  const [company, slack] = await Promise.all([
    createCompany(paperclip),
    startSlack({ triggerMs: 30_000, ackMs: 10_000, retryDelaysMs: [0, 6000, 30_000] }),
  ]);
  const sql = postgres(paperclip.databaseUrl ?? "", { max: 1 });
  const project = await company.createProject({ name: "Website", files: { "src/cart.ts": "export {};\n" } });
  const po = await company.createAgent({ name: "Product Owner", script: "finish" });
  const builder = await company.createAgent({ name: "Builder", script: "finish" });
  const ignoreLabelId: string = (await company.createLabel("kiki-ignore")).id;
  // A person has one form open at a time.
  const person = (name: string) => Object.assign(slack.addUser({ name }), { inTurn: pLimit(1) });
  const leads = [person("Lead 1"), person("Lead 2")] as const;
  const approvers = [person("Approver 1"), person("Approver 2")] as const;
  const deputy = person("Deputy");
  const onCall = slack.addGroup("on-call", [leads[1]]);
  const member = person("Member");
  const channel = slack.addChannel({ name: "agent-ops", members: [...leads, ...approvers, member] });
  const bugs = slack.addChannel({ name: "bugs", members: [...leads, member] });
  const settings = {
    company: company.id,
    channel: channel.id,
    leads: [...leads.map(({ id }) => id), `@${onCall.handle}`],
    approvers: [...leads, ...approvers].map(({ id }) => id),
    deputies: [deputy.id],
    timezone: "UTC",
    digest: false,
    signals: false,
    notices: { deputiesAfter: "5s", maxPerHour: 1000, missingAfter: "11m" },
    requests: { every: "1s" },
    reaper: { every: "1s", silentAfter: "3s", limit: NUDGE_LIMIT, maxNudgesPerHour: 10_000 },
    proposals: { from: [po.id], every: "1s", maxOpen: 1000 },
    maintenance: [{ project: project.id, agent: po.id, schedule: `*/${SLOT_SECONDS} * * * * *` }],
  };
  return {
    ...{
      company,
      slack,
      project,
      po,
      builder,
      leads,
      approvers,
      deputy,
      onCall,
      member,
      channel,
      bugs,
      settings,
    },
    ignoreLabelId,
    /** Its runs end at once, having done nothing. */
    hireIdler: (name: string): Promise<{ id: string }> =>
      company.request("POST", `/companies/${company.id}/agents`, {
        name,
        adapterType: "process",
        adapterConfig: { command: "true" },
      }),
    wasAskedFor: (runId: string) => wasAskedFor(sql, runId),
    clear: () => Promise.all([company.dispose(), sql.end(), slack.stop()]),
  };
}

export type Stage = Awaited<ReturnType<typeof setStage>>;
export type Teammate = Stage["member"];
