import { oneLine, plural, sentences, times } from "../../base/text.ts";
import { formatSpan, SECOND } from "../../base/time.ts";
import type { ReaperPolicy } from "../../config/reaper-settings.ts";
import type { Scan } from "./scan.ts";

/** A scan for the terminal. */
export function scanText(
  { watched, stalls, waiting, problems }: Scan,
  companies: number,
  policy: ReaperPolicy,
): string {
  const heading = ({ issue, title, agent, company }: Scan["waiting" | "stalls"][number]): string =>
    oneLine(`${issue} ${title} (${agent}${companies > 1 ? `, ${company}` : ""})`, 300);
  const paragraphs = stalls.map((stall) =>
    [
      heading(stall),
      `  ${stall.cause} for ${formatSpan(stall.seconds * SECOND)}. ${stall.evidence}`,
      `  ${sentences(stall.nudges > 0 && `Nudged ${times(stall.nudges)} without progress.`, stall.escalated && "Escalated.", `Kiki would ${stall.next}.`)}`,
      `  ${stall.url}`,
    ].join("\n"),
  );
  if (waiting.length > 0) {
    const lines = waiting.map(
      (wait) => `  ${heading(wait)}, for ${formatSpan(wait.seconds * SECOND)}. ${wait.evidence}`,
    );
    paragraphs.push(["Waiting on a person", ...lines].join("\n"));
  }
  if (problems.length > 0) {
    paragraphs.push(
      [
        "Could not be read",
        ...problems.map(({ where, why }) => `  ${oneLine(`${where}: ${why}`, 400)}`),
      ].join("\n"),
    );
  }
  const found = stalls.length > 0 ? plural(stalls.length, "stall") : "No stalls";
  paragraphs.push(
    `${found} among ${plural(watched, "open issue")} assigned to agents, in ${plural(companies, "company", "companies")}. ` +
      `Silent means ${formatSpan(policy.silentAfter)} without a signal, and hung ${formatSpan(policy.hungAfter)} without output. Nothing was changed.`,
  );
  return paragraphs.join("\n\n");
}
