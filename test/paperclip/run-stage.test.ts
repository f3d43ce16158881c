import nock from "nock";
import { afterEach, expect, it } from "vitest";
import { createLog } from "../../src/base/log.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { stageOfRun } from "../../src/paperclip/runs.ts";

nock.disableNetConnect();
afterEach(() => nock.cleanAll());

const url = "http://paperclip.test";

it.for([
  ["queued", 0, null, "starting"],
  ["queued", 60, null, "stoppable"],
  ["running", 60, null, "starting"],
  ["running", 0, 4242, "stoppable"],
  ["cancelled", 0, null, "over"],
] as const)("a %s run, %i s old with the process %s, is %s", async ([status, age, processPid, stage]) => {
  const createdAt = new Date(Date.now() - age * 1000);
  nock(url).get("/api/heartbeat-runs/r").reply(200, { status, processPid, createdAt });
  const paperclip = new Paperclip({ url, log: createLog({ level: "silent", secrets: [] }) });
  expect(await stageOfRun(paperclip, "r")).toBe(stage);
});
