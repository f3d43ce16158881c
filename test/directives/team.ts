import { DAY, HOUR, MINUTE } from "../../src/base/time.ts";
import type { Slack } from "../sandbox/slack/index.ts";

/** A workspace whose six members have kept office hours in #eng for eight weeks. */
export function addTeam(slack: Slack) {
  const lead = slack.addUser({ name: "Lead", tz: "UTC" });
  const members = Array.from({ length: 6 }, () => slack.addUser({ tz: "UTC" }));
  const member = (turn: number) => members[turn % members.length] ?? lead;
  const ops = slack.addChannel({ name: "agent-ops", members: [lead, ...members] });
  const eng = slack.addChannel({ name: "eng", members: [lead, ...members] });
  const today = Math.floor(Date.now() / DAY) * DAY;

  let turn = 0;
  for (let day = today - 56 * DAY; day < today; day += DAY) {
    const weekday = new Date(day).getUTCDay();
    if (weekday === 0 || weekday === 6) continue;
    for (let hour = 9; hour < 17; hour++) {
      const at = day + hour * HOUR;
      const text =
        weekday === 2 && hour % 2 === 0
          ? `We deployed version 1.${turn} to production`
          : `The change for the Skyhook importer is in <https://github.com/acme/site/pull/${turn}>`;
      const post = member(turn + Math.floor(turn / 7)).post(eng, text, { ts: new Date(at) });
      if (hour === 11) {
        member(turn + Math.floor(turn / 7) + 1).post(eng, "Thanks, that looks good to me", {
          ts: new Date(at + 20 * MINUTE),
          thread: post,
        });
      }
      turn++;
    }
  }
  return { lead, member, ops, eng };
}
