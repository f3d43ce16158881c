import { z } from "zod";
import type { CompanyContext, Kiki } from "../context.ts";
import { describePause, readPause } from "../reaper/pause.ts";
import { type Block, context, header, option, section } from "../slack/blocks.ts";
import { Control } from "../slack/controls.ts";
import { dateTime, inline } from "../slack/text.ts";
import { agentBlocks } from "./agents.ts";
import { type Need, needBlocks, needsOf } from "./needs.ts";
import { weekBlocks } from "./week.ts";

const BLOCKS_PER_VIEW = 100;

export const companySelect = new Control("home_company", "read", z.null());

interface Candidate {
  ctx: CompanyContext;
  needs: Need[];
}

/** Shows a person their dashboard: of the company they chose, or else of the first that needs them. */
export async function publishHome(kiki: Kiki, userId: string, companyId?: string): Promise<void> {
  const readable: Candidate[] = [];
  for (const ctx of kiki.companies) {
    if (await ctx.roster.mayRead(userId)) readable.push({ ctx, needs: await needsOf(ctx, userId) });
  }
  const shown =
    readable.find(({ ctx }) => ctx.company.id === companyId) ??
    readable.find(({ needs }) => needs.length > 0) ??
    readable[0];
  const blocks = shown
    ? await dashboard(shown, readable)
    : [
        section(
          "Kiki's dashboard is for full members of this workspace who are in its channel. Ask a lead to add you.",
        ),
      ];
  const view = { type: "home", blocks, private_metadata: JSON.stringify({ company: shown?.ctx.company.id }) };
  await kiki.slack.api.call("views.publish", { user_id: userId, view }, z.unknown());
}

async function dashboard({ ctx, needs }: Candidate, readable: Candidate[]): Promise<Block[]> {
  const pause = await readPause(ctx);
  const top = [
    context(`*${inline(ctx.company.name)}* as of ${dateTime(ctx.now())} · \`/kiki help\` lists the commands`),
    ...(readable.length > 1 ? companyChoice(ctx, readable) : []),
    ...(pause ? [section(`:warning: ${describePause(pause)}`)] : []),
    header("Needs you"),
  ];
  const bottom = [...(await agentBlocks(ctx)), ...(await weekBlocks(ctx))];
  const room = BLOCKS_PER_VIEW - top.length - bottom.length;
  return [
    ...top,
    ...(needs.length > 0 ? needBlocks(needs, room) : [section("Nothing needs you now.")]),
    ...bottom,
  ];
}

function companyChoice(shown: CompanyContext, readable: Candidate[]): Block[] {
  const options = readable.map(({ ctx }) => option(ctx.company.name, ctx.company.id));
  const alsoNeeding = readable
    .filter(({ ctx, needs }) => ctx !== shown && needs.length > 0)
    .map(({ ctx }) => inline(ctx.company.name, 60));
  return [
    companySelect.selectRow(shown.company.id, "Show another company…", null, options),
    ...(alsoNeeding.length > 0 ? [context(`You are also needed in ${alsoNeeding.join(", ")}.`)] : []),
  ];
}
