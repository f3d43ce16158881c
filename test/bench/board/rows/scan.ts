import { HOUR } from "../../../../src/base/time.ts";
import { runKiki } from "../../../sandbox/kiki-process.ts";
import { against, type Figure, timed } from "../figures.ts";
import { walkBare } from "../floors.ts";
import type { Stage } from "../stage.ts";

export async function scan(stage: Stage): Promise<Figure[]> {
  const fresh = await scanOnce(stage, "none is due");
  await stage.board.silence(2 * HOUR);
  return [fresh, await scanOnce(stage, "all are due")];
}

async function scanOnce(stage: Stage, when: string): Promise<Figure> {
  const { entry, paperclip, board } = stage;
  const floor = await timed(() => walkBare(stage));
  const began = performance.now();
  const args = ["scan", "--json", "--company", board.company.id];
  const { stdout, stderr } = await runKiki(args, { entry, env: { PAPERCLIP_URL: paperclip.url } });
  const ms = performance.now() - began;
  // The exit code is 1 as well when the scan leaves issues unread.
  if (!stdout) throw new Error(`The scan failed: ${stderr}`);
  const { watched, stalls } = JSON.parse(stdout);
  return against(`\`kiki scan\` of ${watched} issues, ${when} (${stalls.length} stalls)`, ms, floor);
}
