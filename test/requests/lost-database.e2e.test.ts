import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, expect, inject, it } from "vitest";
import { raiseNotice, standingNotices } from "../../src/notices/notices.ts";
import { recoverNotices } from "../../src/notices/recover.ts";
import { pollRequests } from "../../src/requests/poll.ts";
import { adoptMessages } from "../../src/slack/adopt-messages.ts";
import { question } from "../sandbox/paperclip/asks.ts";
import { buttonsOf, type Message } from "../sandbox/slack/index.ts";
import { testContext } from "../support/context.ts";
import { openTestStore } from "../support/database.ts";
import { openOffice } from "./office.ts";

const [store, empty] = await Promise.all([openTestStore(), openTestStore()]);
afterAll(() => Promise.all([store.close(), empty.close()]));

const OVER = "This no longer waits for an answer in Paperclip.";

it("ends the notices of requests that ended while the database was lost, and keeps the others", async (test) => {
  const office = await openOffice(test, store, inject("paperclip"));
  const { company, slack, channel, ann, lee, mo } = office;
  async function ask(prompt: string) {
    const path = `/issues/${(await company.createIssue({})).id}/interactions`;
    const payload = { version: 1, questions: [{ id: "q1", ...question(prompt) }] };
    const { id } = await company.request("POST", path, { kind: "ask_user_questions", payload });
    return { path: `${path}/${id}`, dm: await office.dmOf(ann, prompt) };
  }
  const [answered, open] = [await ask("Which day?"), await ask("Which colour?")];
  // Mo is no lead or approver, but a user of Paperclip, whom a request can name.
  const sql = postgres(inject("paperclip").databaseUrl ?? "", { max: 1 });
  test.onTestFinished(() => sql.end());
  const userId = randomUUID();
  await sql`insert into "user" (id, name, email, created_at, updated_at)
    values (${userId}, 'Mo', ${mo.account.email ?? ""}, now(), now())`;
  await sql`insert into company_memberships (company_id, principal_type, principal_id, status)
    values (${company.id}, 'user', ${userId}, 'active')`;
  const audience = { userId: mo.id };
  const gone = { key: "request:interaction:gone", headline: "A question", since: office.ctx.now() };
  await raiseNotice(office.ctx, { ...gone, kind: "request", priority: "low", audience });
  await office.deliver();
  const answers = [{ questionId: "q1", optionIds: [], otherText: "Monday" }];
  await company.request("POST", `${answered.path}/respond`, { answers });

  const settings = { channel: channel.id, leads: [lee.id], approvers: [ann.id] };
  const directory = { id: company.id, issuePrefix: company.issuePrefix };
  const { ctx, deliver } = await testContext({ store: empty, slack, settings, directory });
  ctx.paperclip = office.ctx.paperclip;
  await adoptMessages(ctx);
  await recoverNotices(ctx);
  await pollRequests(ctx);
  await deliver();
  expect([answered.dm.text, buttonsOf(answered.dm)]).toEqual([OVER, []]);
  expect(buttonsOf(open.dm)).toContain("Answer…");
  expect((mo.dms()[0] as Message).text).toBe(OVER);
  expect(await standingNotices(ctx)).toMatchObject([{ inherited: false }]);
  expect(ann.dms()).toHaveLength(2);
});
