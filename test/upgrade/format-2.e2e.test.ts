import { expect, it } from "vitest";
import { eventually, eventuallyPasses } from "../sandbox/eventually.ts";
import type { Json } from "../sandbox/paperclip/request.ts";
import { buttonsOf, shownText } from "../sandbox/slack/index.ts";
import { replay, WAYS } from "./replay.ts";

// 0.2.0 stopped with writes in flight. Those that "arrived" lost their reply, the "lost" ones never reached
// Paperclip, and the "unsent" one was saved while its issue could not be read.

it.each(WAYS)(
  "upgrades format 2 %s: what was in flight arrives once, and old messages work",
  async (_, install) => {
    const {
      slack,
      lead,
      request,
      old,
      issue,
      untilIssue,
      comments,
      commentsBefore,
      released,
      live,
      answerTo,
    } = await replay("format-2", install);
    const listOf = async (title: string, list: string) =>
      request<Json[]>("GET", `/issues/${(await issue(title)).id}/${list}`);
    const runsOf = async (title: string) => (await listOf(title, "runs")).length;
    const words = (title: string) =>
      expect.stringContaining(`Words for ${title}: see https://example.com/a?b=1`);

    for (const title of ["Nudge lost", "Reply lost", "Reply unsent", "Answer arrived", "Answer lost"])
      await untilIssue(title, "done");
    expect(await listOf("Answer lost", "interactions")).toMatchObject([
      {
        status: "answered",
        result: { answers: [{ otherText: expect.stringContaining("Europe, please.") }] },
      },
    ]);
    for (const title of ["Answer arrived", "Answer lost"])
      await eventuallyPasses(() => expect(shownText(live(title))).toMatch(/A run of Asker . began/));
    // Whoever replied was promised to hear what came of it.
    const news = () =>
      lead
        .dms()
        .flatMap((dm) => [dm, ...slack.thread(dm)])
        .filter((dm) => !old.includes(dm));
    const replied = await Promise.all(["Reply arrived", "Reply lost", "Reply unsent"].map(issue));
    const answered = await Promise.all(["Answer arrived", "Answer lost"].map(issue));
    const outcomes = [
      ...replied.map(
        ({ identifier }) => `*${identifier}*\nYour words are on the issue. A run of Mute began.`,
      ),
      ...answered.map(({ identifier }) => expect.stringContaining(`wrote on ${identifier}:\n> Finished.`)),
    ];
    await eventuallyPasses(() =>
      expect(
        news()
          .map((dm) => shownText(dm))
          .sort(),
      ).toEqual(outcomes),
    );

    const inFlight = {
      "Nudge lost": [expect.stringContaining("nudge 1 of 1")],
      "Reply lost": [words("Reply lost"), ...(commentsBefore["Reply lost"] ?? [])],
      "Reply unsent": [words("Reply unsent"), ...(commentsBefore["Reply unsent"] ?? [])],
    };
    expect(commentsBefore["Nudge arrived"]).toHaveLength(1);
    expect(commentsBefore["Reply arrived"]).toContainEqual(words("Reply arrived"));
    expect.soft(await comments()).toEqual({ ...commentsBefore, ...inFlight });
    expect.soft([await runsOf("Answer arrived"), await runsOf("Answer lost")]).toEqual([2, 2]);
    expect.soft(slack.callsTo("chat.postMessage")).toHaveLength(outcomes.length);

    expect(await answerTo(`/kiki status ${(await issue("Snoozed")).identifier}`)).toMatch(/snoozed/i);
    expect(await answerTo(`/kiki audit ${(await issue("Rejected before")).identifier}`)).toContain(
      "Not this year.",
    );
    const profile = await answerTo("/kiki profile");
    for (const kept of ["We never deploy on Fridays.", "Tuesday"]) expect(profile).toContain(kept);

    await lead.react(live("Open for a reaction"), "white_check_mark");
    await lead.click(released("Open for a button"), "Reject…");
    await lead.submit({ reason: "Too early." });
    await lead.click(released("Rejected before"), "Undo");
    await lead.choose(released("Approved before"), "Assign to…", /^Builder/);
    await lead.click(released("squash"), "Adopt for all agents");
    await lead.click(released("Resting is paused"), "Resume agent");
    await lead.click(released("Parrot"), "Retry all");
    await lead.click(released("Not answered"), "Answer…");
    await lead.submit({ text1: "Monday." });

    await untilIssue("Open for a reaction", "todo");
    await untilIssue("Open for a button", "cancelled");
    await untilIssue("Rejected before", "backlog");
    for (const title of ["Approved before", "Behind a pause", "Stuck first", "Stuck second", "Not answered"])
      await untilIssue(title, "done");
    await eventually(async () => (await answerTo("/kiki directives Builder")).includes("squash"));
    await eventually(() => !buttonsOf(live("Parrot")).includes("Retry all"));

    // By now, a repeat of what had arrived would have started a run, and that would have finished the issue.
    const after = await comments();
    for (const title of ["Nudge arrived", "Reply arrived", "Snoozed"]) {
      expect(after[title]).toEqual(commentsBefore[title]);
      expect((await issue(title)).status).not.toBe("done");
    }
    expect(slack.refusals).toEqual([]);
  },
);
