import type { Pattern } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { knownTools } from "../tool-links.ts";
import { evidenceIn, isCurrent } from "./poll.ts";

export function tools(messages: readonly Observation[], newest: number): Pattern | undefined {
  const linking = new Map<string, Observation[]>(knownTools.map(({ name }) => [name, []]));
  for (const message of messages) for (const tool of message.tools ?? []) linking.get(tool)?.push(message);
  const value = knownTools
    .flatMap(({ name, use }) => {
      const evidence = evidenceIn(linking.get(name) ?? []);
      return evidence && isCurrent(evidence, newest) ? [{ name, use, support: evidence.support }] : [];
    })
    .sort((a, b) => b.support.people - a.support.people || b.support.messages - a.support.messages)
    .slice(0, 10);
  const evidence = evidenceIn(new Set(value.flatMap(({ name }) => linking.get(name) ?? [])));
  return evidence && { kind: "tools", value, ...evidence };
}
