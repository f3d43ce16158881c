import { once } from "node:events";
import { expect, it } from "vitest";
import { WebSocket } from "ws";
import { eventually } from "../eventually.ts";
import { connectBolt, slackForTest } from "./bolt-harness.ts";

async function setUp(options = {}) {
  const slack = await slackForTest({ retryDelaysMs: [], ...options });
  const person = slack.addUser();
  const message = person.post(slack.addChannel(), "hi");
  const listen = async () => {
    const heard: string[] = [];
    await connectBolt(slack, (app) =>
      app.event("reaction_added", async ({ event }) => void heard.push(event.reaction)),
    );
    return heard;
  };
  return {
    slack,
    listen,
    react: (name: string, deliveries = 1) => person.react(message, name, { deliveries }),
  };
}

it("delivers a reaction as often as asked", async () => {
  const { listen, react } = await setUp();
  const heard = await listen();
  await react("lost", 0);
  await react("twice", 2);
  await expect.poll(() => heard, { timeout: 30_000 }).toEqual(["twice", "twice"]);
});

it("holds and reorders events", async () => {
  const { slack, listen, react } = await setUp();
  const heard = await listen();
  slack.events.hold();
  await react("first");
  await react("second");
  await slack.events.release((held) => held.reverse());
  await expect.poll(() => heard, { timeout: 30_000 }).toEqual(["second", "first"]);
});

it("hands each event to one connection", async () => {
  const { listen, react } = await setUp();
  const apps = [await listen(), await listen()];
  for (const name of ["a", "b", "c", "d"]) await react(name);
  await expect.poll(() => apps.map((heard) => heard.length), { timeout: 30_000 }).toEqual([2, 2]);
});

it("redelivers an event that nobody acknowledged", async () => {
  const { listen, react } = await setUp({ retryDelaysMs: Array(300).fill(100) });
  await react("early");
  const heard = await listen();
  await eventually(() => heard.includes("early"));
});

it.each(["refresh", "drop", "goSilent"] as const)(
  "lets Bolt reconnect after %s, losing what came between",
  async (fault) => {
    const { slack, listen, react } = await setUp();
    const heard = await listen();
    slack.sockets[fault]();
    await react("between");
    await eventually(() => slack.sockets.accepted === 2 && slack.sockets.connections === 1);
    await react("after");
    await expect.poll(() => heard, { timeout: 30_000 }).toEqual(["after"]);
  },
);

it("turns the eleventh connection away", async () => {
  const slack = await slackForTest();
  const greetings = [];
  for (let n = 0; n < 11; n++) {
    const [frame] = await once(new WebSocket(slack.sockets.newUrl()), "message");
    greetings.push(JSON.parse(frame).type);
  }
  expect(greetings).toEqual([...Array(10).fill("hello"), "disconnect"]);
});
