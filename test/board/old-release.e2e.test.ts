import { expect, inject, it, onTestFinished } from "vitest";
import { MINUTE } from "../../src/base/time.ts";
import { middleRelease, oldRelease } from "../sandbox/paperclip/install.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { boardWatcher } from "./watch.ts";

const watch = boardWatcher();

// The first run on a machine installs that release. One database is enough to see what it lacks.
it.for([oldRelease, middleRelease])(
  "follows the board of %s, which cannot list by id",
  {
    skip: Boolean(inject("postgresUrl")),
    timeout: 900_000,
  },
  async (release) => {
    const paperclip = await startPaperclip({ release });
    onTestFinished(() => paperclip.stop());
    const { company, take, cost, advance } = await watch(paperclip);
    const issues = [];
    for (let count = 0; count < 5; count++) issues.push(await company.createIssue());
    expect(await take()).toHaveLength(5);

    await company.updateIssue(issues[0].id, { status: "done" });
    await company.updateIssue(issues[1].id, { hiddenAt: new Date().toISOString() });
    advance(MINUTE);
    expect(await take()).toMatchObject([
      { id: issues[0].id, status: "done", gone: false },
      { id: issues[1].id, gone: true },
    ]);

    advance(MINUTE);
    const quiet = await cost(async () => expect(await take()).toEqual([]));
    expect(quiet.requests).toBe(3);
    expect((await cost(take)).bytes).toBeLessThanOrEqual("[]".length);
  },
);
