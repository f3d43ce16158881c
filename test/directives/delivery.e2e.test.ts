import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, inject, it, type TestContext } from "vitest";
import { DAY, MINUTE } from "../../src/base/time.ts";
import { deliverDirectives } from "../../src/directives/delivery/deliver.ts";
import { directivesReport } from "../../src/directives/delivery/report.ts";
import { resumeDirectives, withdrawDirectives } from "../../src/directives/delivery/withdraw.ts";
import { learnFrom } from "../../src/directives/learn.ts";
import { adopt } from "../../src/directives/rules/decide.ts";
import { recoverNotices } from "../../src/notices/recover.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { createCompany } from "../sandbox/paperclip/company.ts";
import { startProxy } from "../sandbox/proxy.ts";
import { shownText, startSlack } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { press } from "../support/press.ts";
import { hire, OWN_WORDS } from "./files.ts";
import { candidate, findings, office, releases, replies } from "./patterns.ts";

const paperclip = inject("paperclip");
const [store, emptyStore] = [await openTestStore(), await openTestStore()];
afterAll(() => Promise.all([store.close(), emptyStore.close()]));

async function setUp({ onTestFinished }: TestContext) {
  const [slack, proxy, company] = await Promise.all([
    startSlack(),
    startProxy(paperclip.url),
    createCompany(paperclip),
  ]);
  onTestFinished(async () => void (await Promise.all([slack.stop(), proxy.stop(), company.dispose()])));
  const lead = slack.addUser();
  const ops = slack.addChannel({ members: [lead] });

  async function start({ external = [] as string[], on = store } = {}) {
    const settings = { company: company.name, channel: ops.id, leads: [lead.id], directives: { external } };
    const kiki = await testContext({ store: on, slack, settings, paperclipUrl: proxy.url });
    await adoptMessages(kiki.ctx);
    await recoverNotices(kiki.ctx);
    /** Turns of the poll, a minute apart. */
    async function poll(turns = 1) {
      for (let turn = 0; turn < turns; turn++) {
        kiki.advance(MINUTE);
        await deliverDirectives(kiki.ctx);
      }
      await kiki.deliver();
    }
    const stateOf = async (name: string) => (await directivesReport(kiki.ctx, name)).delivery.state;
    return {
      ...kiki,
      poll,
      stateOf,
      learn: (patterns = office) => learnFrom(kiki.ctx, findings(patterns), "export"),
    };
  }
  const writes = () => proxy.requests.filter(({ method }) => method === "PUT").length;
  const dms = () => lead.dms().map((message) => shownText(message));
  return { company, proxy, lead, start, writes, dms };
}

function externalFile() {
  const instructionsFilePath = join(kikiFolder(), "AGENTS.md");
  writeFileSync(instructionsFilePath, OWN_WORDS);
  return { adapterConfig: { instructionsFilePath }, instructionsBundle: undefined };
}

describe.concurrent("delivering directives", () => {
  it("writes once per change, not for drift, and then costs four requests a turn", async (t) => {
    const { company, proxy, start, writes } = await setUp(t);
    const [builder, boss] = [await hire(company, "Builder"), await hire(company, "Boss", { role: "ceo" })];
    await company.createAgent({ name: "Shell" });
    const { poll, learn, stateOf } = await start();
    await poll();
    t.expect(writes()).toBe(0);

    await learn();
    t.expect(await stateOf("builder")).toBe("pending");
    await poll(2);
    t.expect([builder.read(), boss.read()].map((file) => file.slice(0, OWN_WORDS.length))).toEqual([
      OWN_WORDS,
      OWN_WORDS,
    ]);
    t.expect([await stateOf("Builder"), await stateOf("Shell"), writes()]).toEqual([
      "written",
      "not_read",
      2,
    ]);

    await learn([replies(13, 33)]);
    await learn([releases("mon")]);
    await poll(3);
    t.expect([builder.read(), writes()]).toEqual([t.expect.stringContaining("on Mondays"), 3]);

    const before = proxy.requests.length;
    await poll();
    t.expect(proxy.requests.slice(before).map(({ status }) => status)).toEqual([304, 304, 200, 200]);
  });

  it("reaches a hire who still waits for approval", async (t) => {
    const { company, start } = await setUp(t);
    const { poll, learn, stateOf } = await start();
    await learn();
    await company.request("PATCH", `/companies/${company.id}`, { requireBoardApprovalForNewAgents: true });
    const adapterConfig = { engine: "cli", command: "true" };
    const fields = { name: "Novice", role: "qa", adapterType: "claude_local", adapterConfig };
    const { agent } = await company.request("POST", `/companies/${company.id}/agent-hires`, fields);
    await poll();
    t.expect([agent.status, await stateOf("Novice")]).toEqual(["pending_approval", "written"]);
  });

  it("restores an overwritten block three times a day, and tells the leads of the war once", async (t) => {
    const { company, start, dms } = await setUp(t);
    const builder = await hire(company, "Builder");
    const { poll, learn, advance, stateOf } = await start();
    await learn();
    await poll();
    for (const day of [1, 2]) {
      const restored = [];
      for (const round of [1, 2, 3, 4, 5]) {
        // Through Paperclip, and behind its back.
        await (round % 2
          ? builder.overwrite(`Draft ${round}`)
          : writeFileSync(builder.path, `Draft ${round}`));
        await poll(2);
        t.expect(builder.read()).toMatch(new RegExp(`^Draft ${round}`));
        restored.push(builder.read().includes("GitHub"));
      }
      t.expect(restored, `day ${day}`).toEqual([true, true, true, false, false]);
      t.expect(await stateOf("Builder")).toBe("contested");
      advance(DAY);
    }
    t.expect(dms().filter((dm) => dm.includes("keeps overwriting"))).toHaveLength(1);
  });

  it("reports vanished files, damaged markers and other encodings once, and touches none of them", async (t) => {
    const { company, start, writes, dms } = await setUp(t);
    const [entryGone, allGone] = [await hire(company, "Ada"), await hire(company, "Bo")];
    const [damaged, latin] = [await hire(company, "Cy"), await hire(company, "Di")];
    rmSync(entryGone.path);
    rmSync(dirname(allGone.path), { recursive: true });
    writeFileSync(damaged.path, "<!-- kiki:directives -->\nMy words");
    writeFileSync(latin.path, "Grüße", "latin1");
    const { poll, learn } = await start();
    await learn();
    await poll(8);
    t.expect(dms().sort()).toEqual([
      t.expect.stringMatching(/Ada and Bo.*is missing/s),
      t.expect.stringMatching(/Cy.*damaged/s),
      t.expect.stringMatching(/Di.*UTF-8/s),
    ]);
    t.expect([writes(), existsSync(entryGone.path), existsSync(allGone.path)]).toEqual([0, false, false]);

    await (await start({ on: emptyStore })).poll(3);
    t.expect(dms()).toHaveLength(3);

    await damaged.overwrite("My words");
    await poll();
    t.expect(dms().join()).toContain("written into the instructions of Cy again.");
    await damaged.overwrite(damaged.read().replace("<!-- /kiki:directives -->", ""));
    await poll(2);
    t.expect(dms()).toHaveLength(4);
  });

  it("writes an external file only where named, and for one agent where two share it", async (t) => {
    const { company, proxy, start, writes, dms } = await setUp(t);
    const [unnamed, hidden] = [
      await hire(company, "Unnamed", externalFile()),
      await hire(company, "Hidden", externalFile()),
    ];
    const shared = externalFile();
    const named = await hire(company, "Named", shared);
    await hire(company, "Twin", { ...shared, role: "ceo" });
    // What a company admin's key gets for an external bundle.
    proxy.rule({
      path: new RegExp(`${hidden.id}/instructions`),
      fault: { status: 403, body: { error: "Instance admin access required" } },
    });
    const { poll, learn, stateOf } = await start({ external: ["Named", "Twin"] });
    await learn();
    await poll(5);
    const states = await Promise.all(["Unnamed", "Hidden", "Named", "Twin"].map(stateOf));
    t.expect(states.sort()).toEqual(["external", "external", "shared_file", "written"]);
    t.expect([unnamed.read(), writes(), dms()]).toEqual([OWN_WORDS, 1, []]);

    await withdrawDirectives((await start()).ctx);
    t.expect(named.read()).toBe(OWN_WORDS);
  });

  it("loses no edit to a race, and writes no second block after a lost reply", async (t) => {
    const { company, proxy, start, writes } = await setUp(t);
    const builder = await hire(company, "Builder");
    const [{ poll, learn, stateOf }, replica] = [await start(), await start()];
    await learn();
    let reads = 0;
    const editBeforeSecondRead = async () =>
      void (++reads === 2 && writeFileSync(builder.path, "Edited just now"));
    proxy.rule({ method: "GET", path: /bundle\/file/, times: 2, before: editBeforeSecondRead });
    await poll();
    t.expect([builder.read(), writes()]).toEqual(["Edited just now", 0]);

    proxy.rule({ method: "PUT", times: 1, fault: "lose-reply" });
    await Promise.all([poll(3), replica.poll(3)]);
    t.expect(builder.read()).toMatch(
      /^Edited just now\n\n<!-- kiki:directives -->[^<]+<!-- \/kiki:directives -->\n$/,
    );
    t.expect([writes(), await stateOf("Builder")]).toEqual([1, "written"]);
  });

  it("tells the leads once when Paperclip refuses the writes", async (t) => {
    const { company, proxy, start, dms } = await setUp(t);
    await Promise.all([hire(company, "Ada"), hire(company, "Bo")]);
    const { poll, learn, stateOf } = await start();
    proxy.rule({ method: "PUT", fault: { status: 403, body: { error: "Missing permission" } } });
    await learn();
    await poll(5);
    t.expect([dms(), await stateOf("Ada")]).toEqual([
      [t.expect.stringMatching(/Ada and Bo.*Missing permission/s)],
      "refused",
    ]);
  });

  it("leaves every block as it is on an empty database", async (t) => {
    const { company, lead, start, writes } = await setUp(t);
    const builder = await hire(company, "Builder");
    const first = await start();
    const rule = candidate("We never deploy on Fridays.");
    await learnFrom(first.ctx, findings(office, [rule]), "export");
    await adopt(press(first.ctx, lead, rule.key));
    await first.poll();

    const afresh = await start({ on: emptyStore });
    await learnFrom(afresh.ctx, findings([]), "slack");
    const newcomer = await hire(company, "Newcomer");
    await afresh.poll(2);
    t.expect(builder.read()).toMatch(/Fridays.*GitHub/s);
    t.expect([newcomer.read(), writes()]).toEqual([builder.read(), 2]);
  });

  it("takes every block out byte for byte, and keeps it out until resumed", async (t) => {
    const { company, start } = await setUp(t);
    const [builder, damaged] = [await hire(company, "Builder"), await hire(company, "Damaged")];
    const original = readFileSync(builder.path);
    const { ctx, poll, learn, stateOf } = await start();
    await learn();
    await poll();
    await damaged.overwrite(damaged.read().replace("<!-- kiki:directives -->", ""));

    const [result] = await Promise.all([withdrawDirectives(ctx), poll()]);
    t.expect(result).toEqual({
      removed: ["Builder"],
      failed: [{ agent: "Damaged", why: t.expect.stringContaining("by hand") }],
    });
    await learn([releases("mon")]);
    await poll(2);
    await (await start({ on: emptyStore })).poll(2);
    t.expect([readFileSync(builder.path), await stateOf("Builder")]).toEqual([original, "withdrawn"]);

    await resumeDirectives(ctx);
    await poll();
    t.expect(builder.read()).toContain("on Mondays");
  });
});
