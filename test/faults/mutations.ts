/** A safeguard taken out of a copy of Kiki, to show that the fault run notices. */
export interface Mutation {
  name: string;
  file: string;
  edits: [from: string, to: string][];
}

// Both are in the outbox, because Slack has no key of its own that would stop a repeat.
export const MUTATIONS: Mutation[] = [
  {
    // A failure is still saved once the call is over, so that only a crash can tell.
    name: "save-before-act",
    file: "src/slack/deliver.ts",
    edits: [["if (!(await claimPost(ctx, row, { channelId, mayLandUntil }))) return;", ""]],
  },
  {
    name: "look-before-repeat",
    file: "src/slack/deliver.ts",
    edits: [["await lookFor(ctx, row, channelId, threadTs)", "undefined"]],
  },
];

export function mutate(source: string, { name, file, edits }: Mutation): string {
  return edits.reduce((text, [from, to]) => {
    const places = text.split(from).length - 1;
    if (places !== 1)
      throw new Error(`The ${name} patch no longer applies: ${file} has "${from}" ${places} times`);
    return text.replace(from, () => to);
  }, source);
}
