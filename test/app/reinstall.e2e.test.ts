import { expect, it } from "vitest";
import { openBoard, PATIENTLY } from "../proposals/board.ts";
import { eventuallyPasses } from "../sandbox/eventually.ts";
import { startKiki } from "../sandbox/kiki-process.ts";
import { shownText } from "../sandbox/slack/index.ts";

it("ends the old company's DMs and cards when it takes up a new one of the same name", async (t) => {
  const { company, slack, proxy, lead, settings, po, propose, cardOf } = await openBoard(t, {
    proposals: { every: "1s" },
  });
  const proposal = await propose("Add a dark theme");
  const approval = {
    type: "request_board_approval",
    payload: { title: "Buy a domain" },
    requestedByAgentId: po.id,
  };
  await company.request("POST", `/companies/${company.id}/approvals`, approval);
  const own = { ...settings, company: company.name, reaper: { every: "1s" }, requests: { every: "1s" } };
  const kiki = await startKiki({
    config: { companies: [own] },
    env: { ...slack.env, PAPERCLIP_URL: proxy.url },
  });
  t.onTestFinished(async () => void (await kiki.stop()));
  const dmsShow = (...texts: RegExp[]) =>
    eventuallyPasses(
      () =>
        expect(lead.dms().map((dm) => shownText(dm))).toEqual(
          texts.map((text) => expect.stringMatching(text)),
        ),
      PATIENTLY,
    );
  await dmsShow(/Buy a domain.*\[Approve/s);
  const card = await cardOf(proposal);

  // To Kiki, this is what a reinstall leaves.
  const fresh = await company.request("POST", "/companies", { name: company.name });
  await company.request("POST", `/companies/${fresh.id}/agents`, { name: po.name, adapterType: "process" });
  await company.request("DELETE", `/companies/${company.id}`);
  company.dispose = () => company.request("POST", `/companies/${fresh.id}/archive`, {});
  await dmsShow(/Buy a domain/, /another company of that name.*Restart Kiki/s);

  await kiki.restart();
  const ended = /^(?!.*(\[Approve|Restart Kiki)).*no longer in Paperclip, so there is nothing to do/s;
  await dmsShow(ended, ended, /Kiki now watches the new company/);
  await eventuallyPasses(
    () => expect(shownText(card)).toMatch(/^(?!.*\[Approve).*Hidden or deleted/s),
    PATIENTLY,
  );
});
