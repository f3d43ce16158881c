import { z } from "zod";
import { UserError } from "../base/errors.ts";
import { plural } from "../base/text.ts";
import type { BoardIssue } from "../paperclip/board-rows.ts";
import { searchIssues } from "../paperclip/issue-lists.ts";
import { statusWords } from "../paperclip/issues.ts";
import { inSight } from "../projects/sight.ts";
import { readAccount } from "../reaper/account.ts";
import { entryLine } from "../reaper/messages.ts";
import { context, section } from "../slack/blocks.ts";
import type { Subcommand } from "../slack/commands/subcommand.ts";
import { Control } from "../slack/controls.ts";
import { issueHeading } from "../slack/issue-link.ts";
import { ago, inline } from "../slack/text.ts";

export const showIssueButton = new Control("find_show", "read", z.object({ issueId: z.string() }));

const MOST_FOUND = 15;

export const findCommand: Subcommand = {
  name: "find",
  takes: "WORDS",
  summary: "Search all issues, closed ones too.",
  access: "read",
  shows: "in sight",
  async run({ ctx, args }) {
    if (!args) throw new UserError('Say what to look for, as in "/kiki find login page".');
    const found = (await searchIssues(ctx.paperclip, ctx.company.id, args)).filter(({ projectId }) =>
      inSight(ctx, projectId),
    );
    const words = `“${inline(args, 100)}”`;
    if (found.length === 0) return `Kiki finds no issue for ${words}. Try fewer words, or other ones.`;
    const entries = new Map((await readAccount(ctx)).entries.map((entry) => [entry.issue.id, entry]));
    const lineOf = (issue: BoardIssue): string => {
      const entry = entries.get(issue.id);
      // What Kiki has read can be behind the row that it has just been sent.
      if (entry?.issue.status === issue.status) return entryLine(ctx, entry);
      const state = issue.completedAt ? `marked done ${ago(issue.completedAt)}` : undefined;
      return `${issueHeading(ctx, issue)} · ${(issue.status === "done" && state) || inline(statusWords(issue.status))}`;
    };
    const shown = found.slice(0, MOST_FOUND);
    const text = `${found.length > MOST_FOUND ? "The best " : ""}${plural(shown.length, "match", "matches")} for ${words}`;
    return {
      text,
      blocks: [
        section(`*${text}*`),
        ...shown.map((issue) =>
          section(lineOf(issue), showIssueButton.button(ctx.company.id, "Show", { issueId: issue.id })),
        ),
        ...(found.length > MOST_FOUND ? [context("There are more. Add a word to find fewer.")] : []),
      ],
    };
  },
};
