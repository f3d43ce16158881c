import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setStage } from "../demo/stage.ts";
import { playWork } from "../demo/work.ts";
import { PAGE_WIDTH, pageOf } from "./page.ts";

// Draws the README's picture, of the demo's first chapter.
// It needs Debian's chromium, fonts-lato and fonts-noto-color-emoji.

const PICTURE = "docs/loop.png";
const folder = mkdtempSync(join(tmpdir(), "kiki-picture-"));
const page = join(folder, "loop.html");

/** Its sandbox cannot start as root, and the only page that it opens is ours. */
function chromium(...flags: string[]): string {
  const always = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"];
  return execFileSync("chromium", [...always, `--user-data-dir=${folder}`, ...flags, page], {
    encoding: "utf8",
    stdio: "pipe",
  });
}

const stops: (() => Promise<unknown>)[] = [];
try {
  console.log(chromium("--version").trim());
  const stage = await setStage(stops, "scripted");
  const { report, mention, card, asked, result } = await playWork(stage, async (_, [first]) => first);
  const columns = [
    [
      { caption: "1. You hand over a thread", messages: [report, mention] },
      { caption: "2. Its card stays current", messages: [card] },
    ],
    [
      { caption: "3. The agent's question comes by DM", messages: [asked] },
      { caption: "4. The checked result comes to the thread", messages: [result] },
    ],
  ];
  writeFileSync(
    page,
    pageOf(columns, (id) => stage.slack.nameOf(id)),
  );
  const height = /<title>(\d+)/.exec(chromium("--dump-dom"))?.[1];
  chromium(
    `--window-size=${PAGE_WIDTH},${height}`,
    "--force-device-scale-factor=1.5",
    `--screenshot=${resolve(PICTURE)}`,
  );
  console.log(`Wrote ${PICTURE}`);
} finally {
  for (const stop of stops.reverse()) await stop().catch(console.error);
  rmSync(folder, { recursive: true, force: true });
}
