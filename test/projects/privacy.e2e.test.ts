import fc from "fast-check";
import { afterAll, it } from "vitest";
import { DAY, HOUR } from "../../src/base/time.ts";
import { placeCard } from "../../src/work/cards.ts";
import { eventually } from "../sandbox/eventually.ts";
import type { Agent } from "../sandbox/paperclip/agent.ts";
import { askQuestions, question } from "../sandbox/paperclip/asks.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { createRoutine } from "../sandbox/paperclip/routine.ts";
import { buttonsOf, type Message, type Person } from "../sandbox/slack/index.ts";
import { openTestStore } from "../support/database.ts";
import { openFirm } from "./firm.ts";

const store = await openTestStore();
afterAll(() => store.close());

/** In every title of the private project, and in all that its agents say. */
const SECRET = "Zanzibar";
const SEED = Number(process.env.KIKI_TEST_SEED ?? 28);
const KINDS = [
  "stalls",
  "stalls with others",
  "asks",
  "finishes",
  "is proposed",
  "is proposed",
  "is critical",
] as const;
/** These only show something, so pressing them leaves the company as it is. */
const SHOWING = /^(Show|Read|Open$|Follow|Next|Cancel…|Ask…|Reply…)/;

// Each kind occurs in the private project, and once more outside it. The seed draws the rest.
const anEarlier = fc.option(fc.nat(), { nil: undefined, freq: 3 });
const planOf = (kind: (typeof KINDS)[number], home: fc.Arbitrary<"billing" | "mobile" | "none">) =>
  fc.record({
    kind: fc.constant(kind),
    home,
    parent: anEarlier,
    mark: fc.constantFrom(" ", " & ", " <b> ", ": "),
  });
const companies = fc.record({
  plans: fc
    .tuple(
      ...KINDS.flatMap((kind) => [
        planOf(kind, fc.constant("billing")),
        planOf(kind, fc.constantFrom("mobile", "mobile", "none")),
      ]),
    )
    .chain((plans) => fc.shuffledSubarray(plans, { minLength: plans.length })),
  picks: fc.infiniteStream(fc.noBias(fc.nat(9999))),
});

it(`shows a private project's titles and words to no other channel or reader (seed ${SEED})`, async (t) => {
  const [{ plans, picks }] = fc.sample(companies, { seed: SEED, numRuns: 1 }) as [
    typeof companies extends fc.Arbitrary<infer T> ? T : never,
  ];
  const pick = <T>(items: T[]) => items[picks.next().value % items.length] as T;
  const firm = await openFirm(t, store);
  const { ctx, company, slack, po, lee, bill, bea, mia, mo, channel, billing, mobile, turn, type, read } =
    firm;
  const guest = slack.addUser({ name: "Guest", kind: "guest" });
  channel.members.add(guest.id);
  const outsiders = [mia, mo, guest];
  const projectIds = { billing: billing.id, mobile: mobile.id, none: undefined };
  const resting = { runtimeConfig: { heartbeat: { wakeOnDemand: false } } };
  const shared = await company.createAgent({ name: "Shared", ...resting });

  const issues: Json[] = [];
  for (const [index, { kind, home, parent, mark }] of plans.entries()) {
    const word = home === "billing" ? SECRET : "Harmless";
    const hire = (options: object): Promise<Agent> =>
      company.createAgent({ name: `Agent ${index}`, ...options });
    const agent = await {
      stalls: () => hire(resting),
      "stalls with others": () => shared,
      asks: () => hire({ script: { firstRun: askQuestions([question(`Is ${word} right?`, [word, "No"])]) } }),
      finishes: () =>
        hire({
          script: [
            { do: "checkout" },
            { do: "document", key: word.toLowerCase(), body: `${word} in full` },
            { do: "status", status: "done", comment: `${word} is solved.` },
          ],
        }),
      "is proposed": () => undefined,
      "is critical": () => undefined,
    }[kind]();
    // A parent would be woken by its child's end, so only those that rest have children.
    const parents = issues.filter(({ plan }) => plan.startsWith("stalls"));
    const fields = {
      // The second proposal of a project repeats the first.
      title: `Ledger${kind === "is proposed" ? " cleanup" : ` ${index}`}${mark}${word}`,
      description: `All about ${word}.`,
      projectId: projectIds[home],
      parentId:
        home === "none" || parent === undefined || kind === "is proposed"
          ? undefined
          : parents[parent % parents.length]?.id,
      allowDuplicate: true,
    };
    const priority = kind === "is critical" ? "critical" : "medium";
    const issue = await (kind === "is proposed"
      ? po.propose(fields)
      : company.createIssue({ ...fields, priority, assigneeAgentId: agent?.id }));
    issues.push({ ...issue, plan: kind, home });
  }
  const secrets = issues.filter(({ home }) => home === "billing");
  const others = issues.filter(({ home }) => home !== "billing");
  // Work in the open waits for private work of every kind, and has private subtasks.
  for (const blocker of secrets.filter(({ plan }) => plan !== "finishes")) {
    const fields = {
      projectId: mobile.id,
      assigneeAgentId: shared.id,
      status: "blocked",
      blockedByIssueIds: [blocker.id],
    };
    others.push(await company.createIssue({ title: `Ledger wait ${others.length}`, ...fields }));
  }
  const parent = await company.createIssue({
    title: "Ledger parent",
    projectId: mobile.id,
    assigneeAgentId: shared.id,
  });
  for (const { id } of secrets.filter(({ plan }) => plan === "finishes" || plan === "asks"))
    await company.updateIssue(id, { parentId: parent.id });
  others.push(parent);
  for (const [title, projectId] of [
    [`A ${SECRET} report`, billing.id],
    ["Harmless report", mobile.id],
  ] as const)
    await createRoutine(firm.paperclip, company, {
      title,
      projectId,
      assigneeAgentId: shared.id,
      cron: "0 0 29 2 *",
    });
  await firm.atRest();
  await turn();

  // A lead puts every issue's card in a thread that all can read.
  for (const issue of [...secrets, ...others]) {
    const where = pick([channel, mobile.channel]);
    const place = { channelId: where.id, threadTs: lee.post(where, "Look").ts };
    await placeCard(ctx, issue as Parameters<typeof placeCard>[1], { userId: lee.id, place });
  }
  await firm.shown(() => bill.dms(), /Is Zanzibar right/);
  firm.advance(3 * HOUR);
  await turn();
  await turn();

  // What was in the open, with cards and DMs, turns private and then gets a private title.
  for (const { id } of others.filter(({ plan }) => ["stalls", "is proposed"].includes(plan))) {
    await company.updateIssue(id, {
      projectId: billing.id,
      title: `Ledger moved ${SECRET} ${id.slice(0, 4)}`,
    });
  }
  await turn();
  firm.advance(DAY);
  await turn();
  await turn();

  const views: unknown[] = [];
  async function explore(reader: Person, surface: Message) {
    const label = pick(buttonsOf(surface).filter((one) => SHOWING.test(one)));
    if (!label) return;
    const before = reader.ephemerals().length;
    const { replies } = await reader.click(surface, label);
    await eventually(() => reader.openModal || replies[0] || reader.ephemerals().length > before, {
      what: `an answer to ${label}`,
    });
    // Some forms are filled in after they have opened.
    await eventually(() => !/(Loading|Looking [^\n]*)…/.test(read(reader.openModal ?? {})));
    views.push(structuredClone(reader.openModal));
    if (reader.openModal) await reader.closeModal();
  }
  const everywhere = ["status", "proposals", "routines", "spend", "report", "find ledger"];
  const anywhere = [
    ...["status Billing", "status Shared", "profile"],
    ...secrets.flatMap(({ identifier }) => [identifier, `audit ${identifier}`]),
    ...others.map(({ identifier }) => identifier),
  ];
  for (const words of everywhere) {
    await explore(mo, await type(mo, words, channel));
    await explore(mia, await type(mia, words, mobile.channel));
  }
  for (const words of anywhere) {
    const reader = pick([mia, mia, mo, mo, guest]);
    await explore(reader, await type(reader, words, channel));
  }
  for (const reader of outsiders) views.push(structuredClone(await reader.openHome()));
  // A button that has found its way to them, as in a forwarded message.
  for (const message of [...billing.channel.messages(), ...bill.dms()].filter((one) =>
    buttonsOf(one).some((label) => SHOWING.test(label)),
  ))
    await explore(mia, message);
  await turn();

  const allOf = (where: (typeof billing)["channel"]) =>
    where.messages().flatMap((one) => [one, ...where.thread(one)]);
  const seenOutside = [
    ...[channel, mobile.channel, ...outsiders.map(({ dm }) => dm)].flatMap(allOf),
    ...outsiders.flatMap((reader) => reader.ephemerals()),
    ...views,
  ].map((one) => JSON.stringify(one) ?? "");
  const leaks = seenOutside.flatMap((json) => json.match(new RegExp(`.{0,300}${SECRET}.{0,100}`, "i")) ?? []);
  t.expect(leaks).toEqual([]);

  // The words were there to be leaked, and the rest was not held back with them.
  t.expect(seenOutside.filter((json) => json.includes("Harmless")).length).toBeGreaterThan(20);
  t.expect(seenOutside.filter((json) => json.includes("issue of a private project")).length).toBeGreaterThan(
    5,
  );
  t.expect(allOf(billing.channel).map(read).join()).toMatch(/Ledger cleanup.*Zanzibar(?=.*Daily digest)/s);
  // What spans projects is with the leads, which a project's digest must not take for untold.
  t.expect(
    allOf(mobile.channel)
      .map(read)
      .findLast((text) => text.includes("Daily digest")),
  ).toMatch(/^(?!.*nobody told yet).*The leads or approvers have/s);
  for (const reader of [lee, bill, bea]) t.expect(read(await type(reader, "find ledger"))).toContain(SECRET);
  t.expect(read(await type(bea, "find ledger"))).not.toContain("Harmless");
  t.expect(read(await type(mo, "status", channel))).toMatch(/Private projects have \d+ more open issues/);
}, 600_000);
