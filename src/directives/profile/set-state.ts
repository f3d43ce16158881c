import { z } from "zod";
import { UserError } from "../../base/errors.ts";
import { describePattern } from "../../signals/describe.ts";
import { Control, type Press } from "../../slack/controls.ts";
import { inline } from "../../slack/text.ts";
import { entryKey } from "./entries.ts";
import { type Entry, entrySchema, type Profile, type Revision } from "./profile.ts";
import { changeProfile } from "./versions.ts";

/** Its choice is "STATE KEY". Its value, the kind, only keeps the selects of one message apart. */
export const entryMenu = new Control("profile_entry", "change", z.string());

export function withState(profile: Profile, key: string, state: Entry["state"]): Revision {
  const entry = profile.entries.find(({ pattern }) => entryKey(pattern) === key);
  if (!entry) throw new UserError("That pattern has faded since. /kiki profile shows what is there now.");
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
