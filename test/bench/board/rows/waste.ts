import { SECOND, timeOfTs } from "../../../../src/base/time.ts";
import { eventually } from "../../../sandbox/eventually.ts";
import { fileTheNext } from "../../../waste/plant.ts";
import { against, duration, type Figure } from "../figures.ts";
import { PATIENTLY, type Stage, stopBot, untilSweep } from "../stage.ts";

const EVERY = 10 * SECOND;
const GENERATIONS = 10;

/** From the tenth issue's row in Paperclip's database until Slack has the DM. A real agent files them. */
export async function chainToDm(stage: Stage): Promise<Figure[]> {
  const { company } = stage.board;
  const office = await stage.openOffice();
  const settings = { reaper: { every: `${EVERY / SECOND}s` } };
  const kiki = await stage.startBot(office, { settings, probed: true });
  await untilSweep(kiki, 2);
  const agent = await company.createAgent({ name: "Runaway", script: fileTheNext });
  try {
    await company.createIssue({ assigneeAgentId: agent.id });
    const dm = await eventually(
      () => office.lead.dms().find(({ text }) => text.includes("keeps filing")),
      PATIENTLY,
    );
    const [tenth] = await stage.sql`
      select created_at from issues where created_by_agent_id = ${agent.id}
      order by created_at offset ${GENERATIONS - 1} limit 1`;
    const delay = Number(timeOfTs(dm.ts)) - Number(tenth?.created_at);
    // A turn that begins just after the tenth needs time to read and to send.
    const most = EVERY + SECOND;
    const figure = against("An endless chain → the DM, from its tenth generation", delay, EVERY);
    return [{ ...figure, goal: `≤ ${duration(most)}`, met: delay <= most }];
  } finally {
    await agent.pause();
    await stopBot(kiki);
  }
}
