import type { App, BlockAction, BlockStaticSelectAction, types } from "@slack/bolt";
import { expect, it } from "vitest";
import { eventually } from "../eventually.ts";
import { connectBolt, slackForTest } from "./bolt-harness.ts";
import { type Message, textOf } from "./index.ts";

const plain = (text: string) => ({ type: "plain_text", text }) as const;
const blocks: types.KnownBlock[] = [
  {
    type: "actions",
    elements: [
      { type: "button", action_id: "reject", text: plain("Reject…"), value: "ACM-1" },
      {
        type: "static_select",
        action_id: "assign",
        placeholder: plain("Assign"),
        options: [{ text: plain("Builder"), value: "agent-1" }],
      },
    ],
  },
];
const form: types.ModalView = {
  type: "modal",
  callback_id: "why",
  title: plain("Reject"),
  submit: plain("Send"),
  blocks: [
    {
      type: "input",
      block_id: "reason",
      label: plain("Reason"),
      element: { type: "plain_text_input", action_id: "text" },
    },
  ],
};

async function setUp(listen: (app: App) => void, options = {}) {
  const slack = await slackForTest(options);
  const lead = slack.addUser();
  const ops = slack.addChannel({ members: [lead] });
  const app = await connectBolt(slack, listen);
  await app.client.chat.postMessage({ channel: ops.id, text: "card", blocks });
  return { slack, lead, ops, app, card: ops.messages()[0] as Message };
}

function openFormOnReject(app: App) {
  app.action<BlockAction>("reject", async ({ ack, body, client }) => {
    await ack();
    await client.views.open({ trigger_id: body.trigger_id, view: form }).catch(() => {});
  });
}

it("collects a command's acknowledgement and five replies, and refuses a sixth", async () => {
  const { slack, lead, ops } = await setUp((app) =>
    app.command("/kiki", async ({ ack, command, respond }) => {
      await ack(`ack ${command.text}`);
      for (const n of [1, 2, 3, 4, 5, 6]) await respond(`reply ${n}`).catch(() => {});
    }),
  );
  const command = await lead.command("/kiki status ACM-1", ops);
  await command.reply("ack status ACM-1");
  await eventually(() => slack.refusals.length > 0);
  expect(slack.refusals).toMatchObject([
    { method: "response_url", error: "used_url", args: { text: "reply 6" } },
  ]);
  expect(lead.ephemerals()).toHaveLength(6);
});

it("replaces a clicked message unless told not to", async () => {
  const { lead, card } = await setUp((app) =>
    app.action<BlockStaticSelectAction>("assign", async ({ ack, action, respond }) => {
      await ack();
      await respond({ text: "private", replace_original: false });
      await respond(`assigned ${action.selected_option.value}`);
    }),
  );
  const choice = await lead.choose(card, "Assign", /Build/);
  expect(await choice.reply("assigned agent-1")).toBe(card);
  expect(lead.ephemerals().map(textOf)).toEqual(["private"]);
});

it("keeps a form open on errors, and closes it on success", async () => {
  const { lead, card } = await setUp((app) => {
    openFormOnReject(app);
    app.view("why", async ({ ack, view }) => {
      if (view.state.values.reason?.text?.value === "too risky") await ack();
      else await ack({ response_action: "errors", errors: { reason: "Say more" } });
    });
  });
  await lead.click(card, "Reject…");
  await expect(lead.submit()).rejects.toThrow('"Reason" is required');
  expect((await lead.submit({ Reason: "no" })).errors).toEqual({ reason: "Say more" });
  expect((await lead.submit({ reason: "too risky" })).errors).toBeUndefined();
  expect(lead.openModal).toBeUndefined();
});

it("refuses an expired trigger", async () => {
  const { slack, lead, card } = await setUp(openFormOnReject, { triggerMs: 0 });
  await lead.click(card, "reject");
  expect(await eventually(() => slack.refusals[0])).toMatchObject({ error: "expired_trigger_id" });
});

it("clicks on App Home and on an ephemeral message", async () => {
  const { lead, ops, app } = await setUp((app) => {
    openFormOnReject(app);
    app.event("app_home_opened", async ({ event, client }) => {
      await client.views.publish({ user_id: event.user, view: { type: "home", blocks } });
    });
  });
  await app.client.chat.postEphemeral({ channel: ops.id, user: lead.id, text: "only you", blocks });
  for (const surface of [await lead.openHome(), lead.ephemerals()[0] as Message]) {
    await lead.click(surface, /Reject/);
    expect(textOf(await lead.modal())).toContain("Reason");
    await lead.closeModal();
  }
});

it("fails a click that no listener acknowledges", async () => {
  const { lead, card } = await setUp(() => {}, { ackMs: 200 });
  await expect(lead.click(card, "reject")).rejects.toThrow("did not acknowledge");
});
