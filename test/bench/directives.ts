// What the poll costs with 150 agents, and how long a new agent waits for its block. Real Paperclip, real `kiki start`.
import { setTimeout as sleep } from "node:timers/promises";
import { hire, OWN_WORDS } from "../directives/files.ts";
import { addTeam } from "../directives/team.ts";
import { eventually } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startPaperclip } from "../sandbox/paperclip/server.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { startSlack } from "../sandbox/slack/index.ts";

const AGENTS = 150;
const NEWCOMERS = 10;

const paperclip = await startPaperclip();
const [slack, proxy, company] = await Promise.all([
  startSlack(),
  startProxy(paperclip.url),
  createCompany(paperclip),
]);
const { lead, ops } = addTeam(slack);
const agents: Awaited<ReturnType<typeof hire>>[] = [];
for (let index = 0; index < AGENTS; index++) agents.push(await hire(company, `Agent ${index}`));

async function secondsUntil(done: () => boolean, since = Date.now()): Promise<number> {
  await eventually(done, { timeout: 600_000, interval: 50 });
  return Math.round((Date.now() - since) / 100) / 10;
}
async function waitOf(name: string): Promise<number> {
  const since = Date.now();
  const agent = await hire(company, name);
  return secondsUntil(() => agent.read() !== OWN_WORDS, since);
}

const kiki = await startKiki({
  config: { companies: [{ company: company.name, channel: ops.id, leads: [lead.id], digest: false }] },
  env: { ...slack.env, PAPERCLIP_URL: proxy.url },
});
try {
  const writes = (): number => proxy.requests.filter(({ method }) => method === "PUT").length;
  await secondsUntil(() => writes() > 0);
  const [everyone, meanwhile] = await Promise.all([
    secondsUntil(() => agents.every((agent) => agent.read() !== OWN_WORDS)),
    waitOf("Hired meanwhile"),
  ]);
  console.log(`All ${AGENTS} agents written: ${everyone} s. A new agent meanwhile: ${meanwhile} s.`);

  const waits = [];
  for (let index = 0; index < NEWCOMERS; index++) {
    await sleep(300 * index);
    waits.push(await waitOf(`Newcomer ${index}`));
  }
  console.log(
    `${NEWCOMERS} new agents, from creation to block: ${Math.min(...waits)} to ${Math.max(...waits)} s.`,
  );

  // Each write moves its agent's `updatedAt`, which costs one more read. Kiki makes three of those every 10 s.
  await sleep(Math.ceil((AGENTS + NEWCOMERS + 1) / 3) * 10_000);
  const before = proxy.requests.length;
  await sleep(60_000);
  const idle = proxy.requests.slice(before).filter(({ path }) => /\/agents|\/adapters/.test(path));
  const bytes = idle.reduce((sum, { responseBytes = 0 }) => sum + responseBytes, 0);
  console.log(
    `An idle minute: ${idle.length} requests, ${Math.round(bytes / 1000)} kB. Writes in all: ${writes()}.`,
  );
} finally {
  await kiki.stop();
  await Promise.all([slack.stop(), proxy.stop()]);
  await paperclip.stop();
}
