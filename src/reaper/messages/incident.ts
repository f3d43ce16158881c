import type { Alert } from "../../../db/reaper/alerts.ts";
import type { Remedy, Topic } from "../../../db/schema/reaper.ts";
import { plural, sentences } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { actions, type Block, type Content, context, section, sections } from "../../slack/blocks.ts";
import { issueLink } from "../../slack/issue-link.ts";
import { dateTime, inline } from "../../slack/text.ts";
import { retryAllButton, snoozeButton } from "../controls.ts";
import { ALL, type Incident } from "../incidents/incident.ts";
import { issueButtons, issueHeading, remedyButton, stalledSince } from "./issue.ts";

const IN_FULL = 5;
const IN_BRIEF = 10;

/** The DM for as long as it needs a person. It holds no age, so it changes only when the facts do. */
export function openIncident(ctx: CompanyContext, incident: Incident): Content & { blocks: Block[] } {
  const { open, closed, topic, heldBack } = incident;
  const alerts = open.toSorted(
    (a, b) => Number(a.view.cause === "queued") - Number(b.view.cause === "queued"),
  );
  const text = headline(ctx, incident);
  const brief = alerts
    .slice(IN_FULL, IN_FULL + IN_BRIEF)
    .map(({ view }) => `${issueHeading(ctx, view)} · ${inline(view.agentName)}`);
  const rest = alerts.length - IN_FULL - brief.length;
  const brake = `${plural(heldBack, "stall waits", "stalls wait")} for a nudge. Kiki sends at most ${ctx.company.reaper.maxNudgesPerHour} an hour, by priority and then age, and will tell you of those that stay stuck.`;
  const blocks = [
    section(
      [`*${text}*`, sentences(open.length > 0 && ADVICE[topic]?.(incident), heldBack > 0 && brake)]
        .join("\n")
        .trim(),
    ),
    ...sharedButtons(ctx, incident),
    ...alerts.slice(0, IN_FULL).flatMap((alert) => alertBlocks(ctx, incident, alert)),
    ...sections(brief),
    ...(brief.length > 0
      ? [
          context(
            `${rest > 0 ? `And ${rest} more. ` : ""}\`/kiki status\` lists them all, and \`/kiki status ISSUE\` has the buttons for one.`,
          ),
        ]
      : []),
    ...(closed.length > 0 ? [context(outcomeLines(ctx, closed))] : []),
  ];
  const named =
    alerts.length === 1 ? `: ${inline(`${alerts[0]?.view.identifier} ${alerts[0]?.view.title}`)}` : "";
  return { text: text + named, blocks, payload: { open: true } };
}

export function closedIncident(ctx: CompanyContext, { closed, topic }: Incident): Content {
  const text = "This needs nothing more from you.";
  const fallback =
    topic === "old"
      ? "Kiki has caught up on its nudges."
      : "The stalls that it told of are over or were dealt with.";
  const lines = closed.map(({ view, outcome }) => `${issueHeading(ctx, view)}\n${outcome}`);
  return {
    text,
    blocks: [...sections(lines.length > 0 ? lines : [fallback]), context(text)],
    payload: { open: false },
  };
}

function headline(ctx: CompanyContext, { owner, topic, open }: Incident): string {
  const issues = plural(open.length, "issue");
  if (topic === "old") {
    const company = inline(ctx.company.name);
    return open.length > 0
      ? `${issues} in ${company} stalled over 7 days ago`
      : `Many issues in ${company} have stalled at once`;
  }
  const agents = new Set(open.map(({ agentId }) => agentId)).size;
  const [who, is, has] =
    owner === ALL && agents > 1
      ? [`${agents} agents`, "are", "have"]
      : [inline(open[0]?.view.agentName ?? ""), "is", "has"];
  return {
    unanswered: `${who} ${is} stuck on ${issues}`,
    agent_unavailable: `${who} cannot run, which holds up ${issues}`,
    hung: `${who} ${has} a hung run, which holds up ${issues}`,
    held: `${who} stopped midway on ${issues}`,
    looping: `${who} ${is} looping on ${issues}`,
  }[topic];
}

const ADVICE: Partial<Record<Topic, (incident: Incident) => string | false>> = {
  old: () =>
    "Kiki does not nudge these unasked. Retry those that still matter, and close the rest in Paperclip.",
  unanswered: ({ owner }) =>
    owner === ALL && "So many at once points to a shared cause, such as a provider's outage or a spent key.",
  agent_unavailable: ({ owner, open }) => owner !== ALL && inline(open[0]?.view.evidence ?? ""),
  looping: () =>
    "Kiki does not nudge a loop. Tell the agent what to do in a comment, reassign the issue or close it.",
};

function sharedButtons(ctx: CompanyContext, { key, owner, open }: Incident): Block[] {
  const { id } = ctx.company;
  const [first] = open;
  if (!first || open.length < 2) return [];
  const offers = (remedy: Remedy): boolean => open.some(({ view }) => view.remedies.includes(remedy));
  return [
    actions(
      ...(owner !== ALL && offers("resume")
        ? [remedyButton(ctx, "resume", { ...first, ...first.view })]
        : []),
      ...(offers("retry") ? [retryAllButton.button(id, "Retry all", { incident: key })] : []),
      snoozeButton.button(id, "Snooze all…", { incident: key }),
    ),
  ];
}

function alertBlocks(ctx: CompanyContext, { owner, topic, open }: Incident, alert: Alert): Block[] {
  const { view } = alert;
  const saidAbove = topic === "agent_unavailable" && owner !== ALL;
  const stoppedAbove =
    view.cause === "queued" &&
    open.some((other) => other.view.cause === "hung" && other.view.runId === view.runId);
  const remedies = view.remedies.filter(
    (remedy) =>
      !(remedy === "resume" && saidAbove && open.length > 1) && !(remedy === "stop" && stoppedAbove),
  );
  const since = new Date(view.since);
  const story = sentences(
    topic === "agent_unavailable"
      ? `Its last signal was ${dateTime(since)}.`
      : stalledSince(view.cause, since),
    inline(view.done, 700),
    !saidAbove && view.cause !== "queued" && inline(view.evidence, 700),
    topic === "unanswered" && `Kiki will ${inline(view.next)}.`,
  );
  const heading = issueHeading(ctx, view) + (owner === ALL ? ` · ${inline(view.agentName)}` : "");
  return [section(`${heading}\n${story}`), issueButtons(ctx, remedies, { ...alert, ...view })];
}

function outcomeLines(ctx: CompanyContext, closed: Alert[]): string {
  return closed.map(({ view, outcome }) => `${issueLink(ctx, view.identifier)}: ${outcome}`).join("\n");
}
