import { addTeam } from "../directives/team.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import type { Script } from "../sandbox/paperclip/script.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { type Message, startSlack } from "../sandbox/slack/index.ts";
import { type Cast, hireActor } from "./cast.ts";
import { progress, say } from "./narrator.ts";

export const NUDGE_LIMIT = 2;

/** A company of agents on a real Paperclip, a team in the Slack stand-in, and Kiki between them. */
export async function setStage(stops: (() => Promise<unknown>)[], cast: Cast) {
  progress("Starting a real Paperclip server…");
  const paperclip = await startPaperclip({ progress });
  stops.push(paperclip.stop);
  const company = await createCompany(paperclip, "Acme");
  stops.push(company.dispose);

  await company.createProject({ name: "Website", files: { "src/cart.ts": "export const total = 0;\n" } });
  if (cast === "real")
    progress("Each agent is the real Claude Code, talking to a fake model on this machine.");
  const hire = (name: string, script: Script) => hireActor(company, cast, name, script);
  const po = await hire("Product Owner", "idle");

  progress("Starting the Slack stand-in, with eight weeks of made-up history…");
  const slack = await startSlack({ triggerMs: 60_000 });
  stops.push(() => slack.stop());
  const { lead, member, ops, eng } = addTeam(slack);
  const colleague = slack.addUser({ name: "Mo", tz: "UTC" });
  ops.members.add(colleague.id);
  member(0).post(eng, "We never deploy on Fridays.");

  progress("Starting Kiki on its embedded database…");
  const settings = {
    company: "Acme",
    channel: "#agent-ops",
    leads: [lead.id],
    reaper: { every: "1s", silentAfter: "8s", limit: NUDGE_LIMIT },
    requests: { every: "1s" },
    proposals: { every: "1s" },
    maintenance: [{ project: "Website", agent: po.name, schedule: "0 9 29 2 *" }],
    digest: false,
  };
  const kiki = await startKiki({
    config: { companies: [settings] },
    env: { ...slack.env, PAPERCLIP_URL: paperclip.url },
  });
  stops.push(() => kiki.stop());

  const show = (message: Message): void => say(slack.render(message));
  return { company, hire, po, slack, lead, colleague, ops, kiki, show };
}

export type Stage = Awaited<ReturnType<typeof setStage>>;
