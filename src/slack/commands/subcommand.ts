import type { CompanyContext } from "../../context.ts";
import type { Subject } from "../../projects/belonging.ts";
import type { Access, Press, Reply } from "../controls.ts";

export interface CommandRequest {
  ctx: CompanyContext;
  userId: string;
  /** What followed the subcommand, without Slack's formatting, and with an issue's link as its identifier. */
  args: string;
  /** The same as it was typed, whole and with its lines. */
  typed?: string;
  /** Where it was typed. */
  channelId?: string;
  /** Only a command that was just typed in Slack can open a form. */
  openForm?: Press<unknown>["openForm"];
}

/** One word after `/kiki`. Its reply is paged, so it may have any number of blocks. */
export interface Subcommand {
  name: string;
  /** Its arguments as help shows them, such as "[ISSUE]". */
  takes?: string;
  summary: string;
  access: Access;
  /**
   * What its answer holds. "in sight": only what `ctx.sight` lets through, so a project's members may use it.
   * "this channel": the same, narrowed to the project in whose channel it is typed. "no project": nothing of any.
   * Without this, it is only for those from whom no project is hidden.
   */
  shows?: "in sight" | "this channel" | "no project";
  /** What it acts on, so that the owners of that may use it. */
  about?(ctx: CompanyContext, args: string): Subject | Promise<Subject>;
  /** It acts on all of a person's companies, so they are not asked which. */
  isForAllCompanies?: true;
  run(request: CommandRequest): Promise<Reply | undefined>;
}
