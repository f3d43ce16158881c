import { FAULT_KINDS } from "./injection/tally.ts";
import type { Outcome } from "./run.ts";

function counted(names: readonly string[], all: (string | undefined)[]): string[] {
  return names.flatMap((name) => {
    const count = all.filter((one) => one === name).length;
    return count > 0 ? [`${String(count).padStart(6)}  ${name}`] : [];
  });
}

export function report({ strikes, evidence, findings, seconds }: Outcome): string {
  const { proposals, sightings, stalls, remedies, requests, reviews, instructions, rule } = evidence;
  const targets = strikes.map(({ target }) => target);
  const nudges = stalls.reduce((sum, stall) => sum + stall.nudges, 0);
  const answers = requests.flatMap((request) => request.answers);
  const typed = remedies.flatMap((remedy) => remedy.typed).filter(({ wasTaken }) => wasTaken);
  return [
    `${strikes.length} faults struck in ${seconds.faults.toFixed(0)} s. The verdict came ${seconds.settling.toFixed(0)} s later.`,
    ...counted(
      FAULT_KINDS,
      strikes.map(({ kind }) => kind),
    ),
    "Those that met a request met:",
    ...counted([...new Set(targets.flatMap((target) => target ?? []))].sort(), targets),
    "Judged:",
    `  ${proposals.length} proposals, ${proposals.filter(({ choice }) => choice).length} decisions, ${proposals.filter(({ assign }) => assign).length} assignments, ${sightings.length} versions of cards`,
    `  ${stalls.length} stalls, ${nudges} nudges, ${reviews.length} reviews`,
    `  ${remedies.length} issues steered by Reply, Retry, Reassign, Reopen, Cancel or typing, with ${typed.length} notes, of which ${typed.filter(({ heard }) => heard).length} reached the agent`,
    `  ${evidence.given.filter(({ issues }) => issues).length} issues given from Slack, in ${evidence.given.length} tries`,
    `  ${requests.length} requests, ${answers.length} answers, of which ${answers.filter(({ wasTyped }) => wasTyped).length} were typed and ${answers.filter(({ wasGivenBack }) => wasGivenBack).length} given back`,
    `  ${instructions.length} agents' instructions, after ${/\d+/.exec(rule)?.[0]} wordings of a rule`,
    findings.length === 0 ? "Every guarantee held." : `${findings.length} findings:`,
    ...findings.map(({ kind, text }) => `  ${kind}: ${text}`),
  ].join("\n");
}
