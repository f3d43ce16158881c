import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it, vi } from "vitest";
import { dump } from "../../db/backup/dump.ts";
import { runBot } from "../../src/app/run-bot.ts";
import { createLog } from "../../src/base/log.ts";
import { parseEnvironment } from "../../src/config/environment.ts";
import { installation } from "../operations/installation.ts";
import { eventually } from "../sandbox/eventually.ts";
import { shownText } from "../sandbox/slack/index.ts";

vi.mock("../../db/backup/dump.ts", { spy: true });

it.skipIf(inject("postgresUrl"))(
  "starts anew by itself when a backup finds damage, and tells the leads",
  async (t) => {
    const { lead, options, card, cards } = await installation(t);
    const data = join(options.cwd, "data");
    const env = parseEnvironment({
      ...options.env,
      KIKI_DATA_DIR: data,
      KIKI_CONFIG: join(options.cwd, "kiki.yaml"),
    });
    vi.mocked(dump).mockRejectedValueOnce(Object.assign(new Error("invalid page"), { code: "XX001" }));
    const stopping = new AbortController();
    const running = runBot(env, createLog({ level: "silent", secrets: [] }), stopping.signal);
    try {
      const told = () => lead.dms().some((dm) => /database was damaged.*invalid page/s.test(shownText(dm)));
      await eventually(told, { timeout: 200_000 });
      await card();
    } finally {
      stopping.abort();
      await running;
    }
    expect(readdirSync(data).filter((name) => name.startsWith("database.damaged-"))).toHaveLength(1);
    expect(cards()).toHaveLength(1);
  },
);
