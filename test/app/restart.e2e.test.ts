import { afterAll, expect, inject, it, onTestFinished } from "vitest";
import { writeState } from "../../db/company-state.ts";
import { addMessage } from "../../db/messages.ts";
import { readDirectory, saveDirectory } from "../../src/app/directory.ts";
import { closeCompany, openCompany } from "../../src/app/open-company.ts";
import { createLog } from "../../src/base/log.ts";
import { parseSettings } from "../../src/config/load-settings.ts";
import type { CompanySettings } from "../../src/config/settings.ts";
import { standingNotices } from "../../src/notices/notices.ts";
import { watchHealth } from "../../src/operations/watch-health.ts";
import { Paperclip } from "../../src/paperclip/client.ts";
import { SlackApi } from "../../src/slack/api.ts";
import { connectSlack } from "../../src/slack/client.ts";
import { eventually } from "../sandbox/eventually.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";

const address = inject("paperclip");
const store = await openTestStore();
afterAll(() => store.close());
const log = createLog({ level: "silent", secrets: [] });
const paperclip = new Paperclip({ url: address.url, log });

async function team() {
  const [standIn, company] = await Promise.all([startSlack(), createCompany(address)]);
  onTestFinished(async () => void (await Promise.all([standIn.stop(), company.dispose().catch(() => {})])));
  const [lena, omar, pia] = [standIn.addUser(), standIn.addUser(), standIn.addUser()];
  const group = standIn.addGroup("deciders", [pia]);
  const channel = standIn.addChannel({ name: "agent-ops", members: [lena] });
  const project = await company.createProject({ name: "Website" });
  const po = await company.createAgent({ name: "Owner" });
  const written = {
    company: company.name,
    channel: "#agent-ops",
    leads: [lena.account.email, omar.account.email],
    approvers: ["@deciders"],
    maintenance: { project: "Website", agent: "Owner", schedule: "0 9 * * 1" },
  };
  function entryWith(changes = {}) {
    const { companies } = parseSettings(
      "kiki.yaml",
      JSON.stringify({ companies: [{ ...written, ...changes }] }),
    );
    return { file: "kiki.yaml", index: 0, isOnlyCompany: true, settings: companies[0] as CompanySettings };
  }
  async function start(changes = {}, client = paperclip) {
    const { SLACK_BOT_TOKEN: token, SLACK_API_URL: apiUrl } = standIn.env;
    const slack = await connectSlack(new SlackApi({ token, apiUrl, log }));
    const opened = await openCompany({ store, paperclip: client, slack, log }, entryWith(changes));
    onTestFinished(() => closeCompany(opened));
    return opened.ctx;
  }
  async function renameInPaperclip() {
    await company.request("PATCH", `/companies/${company.id}`, { name: `${company.name} Two` });
    await company.request("PATCH", `/agents/${po.id}`, { name: "Chief" });
    await company.request("PATCH", `/projects/${project.id}`, { name: "Shop" });
  }
  const same = {
    id: company.id,
    channelId: channel.id,
    maintenance: [{ project: { id: project.id, name: "Shop" }, agent: { id: po.id, name: "Chief" } }],
  };
  const toldLena = (words: RegExp) => eventually(() => lena.dms().some((dm) => words.test(shownText(dm))));
  return {
    company,
    lena,
    omar,
    pia,
    group,
    channel,
    po,
    same,
    entryWith,
    start,
    renameInPaperclip,
    toldLena,
  };
}

it("stays with everything that was renamed, and stops only at a name that never worked", async () => {
  const { company, lena, omar, pia, group, channel, same, start, renameInPaperclip, toldLena } = await team();
  await start();
  await renameInPaperclip();
  [channel.name, group.handle, omar.account.email] = ["robots", "judges", "new@example.com"];

  const ctx = await start();
  expect(ctx.company).toMatchObject(same);
  expect([await ctx.roster.leads(), await ctx.roster.approvers()]).toEqual([[lena.id, omar.id], [pia.id]]);
  expect(await standingNotices(ctx)).toEqual([]);
  await expect(start({ channel: "#agent-opps" })).rejects.toThrow(/companies\[0\]\.channel: Kiki is not in/);

  const namesake = await company.createAgent({ name: "Owner" });
  const withNamesake = await start();
  expect(withNamesake.company).toMatchObject(same);
  withNamesake.wakeCourier();
  await toldLena(new RegExp(`“Owner” is now called “Chief”.*${namesake.id}`));
});

it("reports what is gone, and runs the rest", async () => {
  const { company, lena, omar, channel, po, start, toldLena } = await team();
  await start();
  await company.request("POST", `/agents/${po.id}/terminate`);
  omar.account.deactivated = true;
  channel.archived = true;

  const ctx = await start();
  expect(ctx.company).toMatchObject({
    channelId: channel.id,
    maintenance: [],
    proposals: { fromAgentIds: [po.id] },
  });
  expect(await ctx.roster.leads()).toEqual([lena.id]);
  ctx.wakeCourier();
  await toldLena(/The agent “Owner” is gone/);

  const corrected = await start({ maintenance: [] });
  expect(await standingNotices(corrected, { key: "trouble:settings" })).toEqual([]);
});

it("starts, and tells the leads, when Paperclip refuses the key or has lost the company", async () => {
  const { company, start, toldLena } = await team();
  await start();
  await watchHealth(await start({}, new Paperclip({ url: address.url, apiKey: "revoked", log })), {}, []);
  await toldLena(/refuses Kiki's key/);
  await company.request("DELETE", `/companies/${company.id}`);
  await watchHealth(await start(), {}, []);
  await toldLena(/can no longer find .* in Paperclip/);
});

it("follows renames at the first start after format 1, and bears a lead who left", async () => {
  const { company, lena, omar, channel, same, entryWith, start, renameInPaperclip, toldLena } = await team();
  const scope = { db: store.db, company };
  await saveDirectory(paperclip, store.db, entryWith(), await readDirectory(paperclip, entryWith()));
  await writeState(scope, "learning", { at: new Date(), finished: true });
  const card = { key: "card:1", content: { text: "A card" }, contentHash: "", createdAt: new Date() };
  await addMessage(scope, { ...card, channelId: channel.id, ts: (Date.now() / 1000).toFixed(6) });
  await renameInPaperclip();
  channel.name = "robots";
  omar.account.deactivated = true;

  for (const _ of ["first", "second"]) {
    const ctx = await start();
    expect(ctx.company).toMatchObject(same);
    expect(await ctx.roster.leads()).toEqual([lena.id]);
    ctx.wakeCourier();
  }
  await toldLena(new RegExp(`“${omar.account.email}” is no longer in this Slack workspace`));
});
