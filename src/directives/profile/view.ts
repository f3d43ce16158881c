import type * as types from "@slack/types";
import { z } from "zod";
import { latestVersions } from "../../../db/directives/profiles.ts";
import { UserError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { CompanyContext } from "../../context.ts";
import { describePattern, PATTERN_NEEDS } from "../../signals/describe.ts";
import type { Pattern } from "../../signals/findings.ts";
import {
  actions,
  type Block,
  type Content,
  context,
  header,
  option,
  section,
  sections,
} from "../../slack/blocks.ts";
import { Control, type Press } from "../../slack/controls.ts";
import { dateTime, inline } from "../../slack/text.ts";
import { ONLY_IF_PINNED } from "../roles.ts";
import { addRuleButton, decisionLine, ruleMenu } from "../rules/card.ts";
import { listRules, type Rule, rulesAsSeenBy, rulesWaitingFor } from "../rules/rule.ts";
import { byWhom, changeLines } from "./diff-message.ts";
import {
  entryKey,
  entrySchema,
  itemName,
  joinPatterns,
  type Profile,
  type ProfileEntry,
  type Revision,
} from "./profile.ts";
import { changeProfile, currentProfile } from "./versions.ts";

const MOVES: Record<ProfileEntry["state"], [label: string, to: ProfileEntry["state"]][]> = {
  learned: [
    ["Pin", "pinned"],
    ["Remove", "removed"],
  ],
  pinned: [
    ["Unpin", "learned"],
    ["Remove", "removed"],
  ],
  removed: [["Bring back", "learned"]],
};

function evidence({ pattern, state, source, doubtedSince }: ProfileEntry): string {
  const { support, period } = pattern;
  const item = itemName(pattern);
  return [
    `${item ? `${inline(item)}: ` : ""}${plural(support.people, "person", "people")}, ${plural(support.messages, "message")}`,
    `${period.from} to ${period.to}`,
    source === "export" && "from an export",
    state !== "learned" && `*${state}*`,
    doubtedSince && `*fading*, unconfirmed since ${doubtedSince.slice(0, 10)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function kindBlocks(ctx: CompanyContext, kind: Pattern["kind"], entries: ProfileEntry[]): Block[] {
  const describe = (parts: ProfileEntry[]): string[] =>
    joinPatterns(parts.map(({ pattern }) => pattern)).map((pattern) =>
      inline(describePattern(pattern), 2500),
    );
  const [text = `Removed: ${describe(entries)}`] = describe(
    entries.filter(({ state }) => state !== "removed"),
  );
  const options = entries.flatMap(({ pattern, state }) =>
    MOVES[state].map(([label, to]) =>
      option(`${label} ${itemName(pattern) ?? ""}`, `${to} ${entryKey(pattern)}`),
    ),
  );
  return [
    withMenu(text, entryMenu.selectRow(ctx.company.id, "Change…", kind, options)),
    context(
      [
        ...entries.map(evidence),
        ...(ONLY_IF_PINNED.includes(kind) ? ["Agents are told this only if it is pinned."] : []),
      ].join("\n"),
    ),
  ];
}

function withMenu(text: string, { block_id, elements }: types.ActionsBlock): Block {
  return { ...section(text, elements[0] as types.StaticSelect), block_id };
}

function ruleBlocks(ctx: CompanyContext, rule: Rule): Block[] {
  const options = [option("Edit…", "edit"), option("Remove", "remove")];
  // A select would go on showing "Edit…" after its form is closed, and could not open it again.
  const menu = { type: "overflow", action_id: ruleMenu.id, options } as const;
  const { block_id } = ruleMenu.selectRow(ctx.company.id, "", rule.key, options);
  return [{ ...section(inline(rule.text, 1500), menu), block_id }, context(decisionLine(rule))];
}

export async function profileView(ctx: CompanyContext, userId: string): Promise<Content> {
  const { version, profile } = await currentProfile(ctx);
  const rules = await rulesAsSeenBy(ctx, await listRules(ctx, "adopted"), userId);
  const waiting = await rulesWaitingFor(ctx, userId);
  const kinds = [...new Set(profile.entries.map(({ pattern }) => pattern.kind))];
  const history = (await latestVersions(ctx, 3)).flatMap((row) => [
    `Version ${row.version}, ${dateTime(row.at)}${byWhom(row.actor)}`,
    ...changeLines(row.changes, 2),
  ]);
  const title = `Team profile of ${ctx.company.name}${version > 0 ? `, version ${version}` : ""}`;
  const noPatterns = `None yet. ${PATTERN_NEEDS}. Invite Kiki to the team's channels, then use \`/kiki learn\`.`;
  const blocks = [
    header(title),
    ...(profile.withdrawn
      ? [section("*No agent gets directives now.* `kiki directives resume` on Kiki's host turns them on.")]
      : []),
    section(`*Rules*${rules.length === 0 ? "\nNone adopted yet." : ""}`),
    ...rules.flatMap((rule) => ruleBlocks(ctx, rule)),
    ...(waiting.length > 0
      ? [context(`Waiting for your decision: ${plural(waiting.length, "rule card")}.`)]
      : []),
    context(
      "Any Slack message can become a rule: choose *Make this a rule* in its menu. If that is missing, paste Kiki's `slack-manifest.json` under *App Manifest* at api.slack.com/apps. By itself, Kiki offers only plainly worded rules, in English, German or Dutch.",
    ),
    actions(addRuleButton.button(ctx.company.id, "Add a rule…", null)),
    section(
      `*Patterns*\n${kinds.length === 0 ? noPatterns : "A pinned one never changes or fades. A removed one is not learned again."}`,
    ),
    ...kinds.flatMap((kind) =>
      kindBlocks(
        ctx,
        kind,
        profile.entries.filter(({ pattern }) => pattern.kind === kind),
      ),
    ),
    ...(history.length > 0 ? sections(["*Latest changes*", ...history]) : []),
  ];
  return { text: inline(title), blocks };
}

/** Its choice is "STATE KEY". Its value, the kind, only keeps the selects of one message apart. */
export const entryMenu = new Control("profile_entry", "change", z.string());

export function withState(profile: Profile, key: string, state: ProfileEntry["state"]): Revision {
  const entry = profile.entries.find(({ pattern }) => entryKey(pattern) === key);
  if (!entry)
    throw new UserError("That pattern is no longer in the profile. /kiki profile shows what is there now.");
  if (entry.state === state) return { profile, changes: [] };
  const released = entry.state === "pinned" ? "Unpinned" : "Brought back";
  const verb = { pinned: "Pinned", removed: "Removed", learned: released }[state];
  const changed = { pattern: entry.pattern, source: entry.source, state };
  return {
    profile: { ...profile, entries: profile.entries.map((each) => (each === entry ? changed : each)) },
    changes: [`${verb}: ${describePattern(entry.pattern)}`],
  };
}

export async function setEntryState({ ctx, userId, choice }: Press<string>): Promise<string> {
  const [state, key] = z.tuple([entrySchema.shape.state, z.string()]).parse(choice?.split(" "));
  const { changes } = await changeProfile(ctx, userId, (profile) => withState(profile, key, state));
  return changes[0] ? inline(changes[0], 500) : "That is so already, and nothing was changed.";
}
