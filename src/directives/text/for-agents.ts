import { LRUCache } from "lru-cache";
import { fingerprint } from "../../base/fingerprint.ts";
import type { Agent } from "../../paperclip/agents.ts";
import type { Entry } from "../profile/profile.ts";
import type { Rule } from "../rules/rule.ts";
import { composeDirectives, type Directives } from "./compose.ts";

// The poll asks for every agent's directives every few seconds, and they seldom change.
const composed = new LRUCache<string, Directives>({ max: 500 });

/** Gives the directives of any of `agents`. */
export function directivesAmong(
  agents: readonly Agent[],
  entries: readonly Entry[],
  rules: readonly Rule[],
): (agent: Agent) => Directives {
  const managers = new Set(agents.map(({ reportsTo }) => reportsTo));
  const basis = fingerprint([entries, rules]);
  return ({ id, role }) => {
    const reader = { role, hasReports: managers.has(id) };
    const key = `${basis} ${reader.hasReports} ${role}`;
    const directives = composed.get(key) ?? composeDirectives(entries, rules, reader);
    composed.set(key, directives);
    return directives;
  };
}
