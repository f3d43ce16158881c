import type { CompanyContext } from "../context.ts";
import type { Access } from "./controls.ts";

/** Why this person may not do that, in words for them; undefined if they may. */
export async function refusalFor(
  { roster }: CompanyContext,
  userId: string,
  access: Access,
): Promise<string | undefined> {
  if (access === "answer") return "This is for someone else to answer, so nothing was changed.";
  if (access === "decide") {
    return (await roster.mayDecide(userId))
      ? undefined
      : "Only approvers can decide this, so nothing was changed.";
  }
  if (access === "change") {
    return (await roster.mayChange(userId))
      ? undefined
      : "Only leads and approvers can do this, so nothing was changed.";
  }
  return (await roster.mayRead(userId))
    ? undefined
    : "Only full members of this workspace who are in the company's channel can see this.";
}
