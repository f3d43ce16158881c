import { expect, it } from "vitest";
import { eventually } from "../sandbox/eventually.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { replay, WAYS } from "./replay.ts";

it.each(WAYS)(
  "upgrades format 1 %s: nothing is lost or repeated, and old messages work",
  async (_, install) => {
    const { slack, lead, issue, untilIssue, comments, commentsBefore, released, live, answerTo } =
      await replay("format-1", install);

    // Both DMs are drawn anew only once their issues have been read again.
    await eventually(() =>
      ["Parrot is stuck", "Resting cannot run"].every((words) => live(words).edits.length > 0),
    );
    expect(await answerTo(`/kiki status ${(await issue("Snoozed")).identifier}`)).toMatch(/snoozed/i);
    expect(await answerTo(`/kiki audit ${(await issue("Rejected before")).identifier}`)).toContain(
      "Not this year.",
    );
    const profile = await answerTo("/kiki profile");
    for (const kept of ["We never deploy on Fridays.", "Skyhook", "Tuesday"]) expect(profile).toContain(kept);
    for (const words of ["Parrot is stuck", "Resting cannot run"])
      expect(shownText(live(words))).toContain("Reassign…");
    expect(await comments()).toEqual(commentsBefore);
    expect(slack.callsTo("chat.postMessage")).toEqual([]);

    await lead.react(live("Open for a reaction"), "white_check_mark");
    await untilIssue("Open for a reaction", "todo");

    await lead.click(released("Open for a button"), "Reject…");
    await lead.submit({ reason: "Too early." });
    await untilIssue("Open for a button", "cancelled");

    await lead.click(released("Approved before"), "Assign…");
    await eventually(() => JSON.stringify(lead.openModal ?? "").includes("Builder"));
    await lead.submit({ Agent: /Builder/ });
    await untilIssue("Approved before", "done");

    await lead.click(released("squash"), "Adopt for all agents");
    await eventually(async () => (await answerTo("/kiki directives Builder")).includes("squash"));

    await lead.click(released("Resting cannot run"), "Resume agent");
    await untilIssue("Behind a pause", "done");

    await lead.click(released("Parrot is stuck"), "Retry all");
    for (const title of ["Stuck first", "Stuck second"]) await untilIssue(title, "done");

    expect((await issue("Snoozed")).status).toBe("blocked");
    expect(lead.dms()).toHaveLength(2);
    expect(slack.refusals).toEqual([]);
  },
);
