import { z } from "zod";
import { UserError } from "../../base/errors.ts";
import type { CompanyContext } from "../../context.ts";
import { directivesReportSchema } from "../../directives/delivery/problems.ts";
import { directivesReport } from "../../directives/delivery/report.ts";
import { resumeDirectives, withdrawDirectives } from "../../directives/delivery/withdraw.ts";
import { learnedSummary, learnFrom, learningLock } from "../../directives/learn.ts";
import { storedProfile } from "../../directives/profile/versions.ts";
import { readerPreview } from "../../directives/reader/answer.ts";
import { listRules, rulesAsSeenBy } from "../../directives/rules/rule.ts";
import { digestSchema } from "../../signals/digest.ts";
import { findingsSchema } from "../../signals/findings.ts";
import { listSignalChannels } from "../../signals/live/channels.ts";
import { collectLive } from "../../signals/live/collect.ts";
import { readSignalPage } from "../../signals/live/page.ts";
import {
  channelSchema,
  forCompany,
  shownProfileSchema,
  signalPageSchema,
  signalRequestSchema,
} from "./directive-schemas.ts";
import { type AnyOperation, companiesOf, type Host, type Operation } from "./operation.ts";

async function companyOf(host: Host, typed: string | undefined): Promise<CompanyContext> {
  const companies = await companiesOf(host, typed);
  const [only, another] = companies;
  if (only && !another) return only;
  const names = companies.map(({ company }) => company.name);
  throw new UserError(`Kiki serves several companies. Name one: ${names.join(", ")}.`);
}

function operation<Input extends { company?: string }, Output>(
  name: string,
  traits: Pick<Operation<Input, Output>, "input" | "output" | "writes">,
  run: (ctx: CompanyContext, input: Input) => Promise<Output>,
): Operation<Input, Output> {
  return { name, ...traits, run: async (host, input) => run(await companyOf(host, input.company), input) };
}

export const applyExport = operation(
  "apply-export",
  {
    writes: true,
    input: forCompany.extend({ findings: findingsSchema, digest: digestSchema.optional() }),
    output: z.array(z.string()),
  },
  // The command has already named the files that it could not read.
  async (ctx, { findings, digest }) =>
    learnedSummary(await learnFrom(ctx, { ...findings, digest, problems: [] }, "export", "kiki")),
);

export const removeBlocks = operation(
  "remove-directives",
  {
    writes: true,
    input: forCompany,
    output: z.object({
      removed: z.array(z.string()),
      failed: z.array(z.object({ agent: z.string(), why: z.string() })),
    }),
  },
  withdrawDirectives,
);

export const resumeBlocks = operation(
  "resume-directives",
  { writes: true, input: forCompany, output: z.boolean() },
  resumeDirectives,
);

export const readChannels = operation(
  "signal-channels",
  { input: forCompany, output: z.array(channelSchema) },
  async (ctx) => z.array(channelSchema).parse((await listSignalChannels(ctx)).channels),
);

export const readSignals = operation(
  "signal-page",
  { input: signalRequestSchema, output: signalPageSchema },
  readSignalPage,
);

export const readFindings = operation(
  "findings",
  { input: forCompany, output: findingsSchema },
  async (ctx) => {
    const findings = await ctx.locks.exclusive(learningLock(ctx), () => collectLive(ctx, { readOnly: true }));
    return { ...findings, rules: findings.rules.filter(({ source }) => !source.private) };
  },
);

export const readDigest = operation("digest", { input: forCompany, output: z.string() }, async (ctx) => {
  const { digest } = await ctx.locks.exclusive(learningLock(ctx), () =>
    collectLive(ctx, { readOnly: true, withDigest: true }),
  );
  return digest ? readerPreview(digest) : "";
});

export const readProfile = operation(
  "profile",
  { input: forCompany, output: shownProfileSchema },
  async (ctx) => {
    const { version, profile } = await storedProfile(ctx);
    const rules = await rulesAsSeenBy(ctx, await listRules(ctx, "adopted"));
    return { version, ...profile, rules: rules.map(({ text, role }) => ({ text, role })) };
  },
);

export const readDirectives = operation(
  "directives",
  { input: forCompany.extend({ agent: z.string() }), output: directivesReportSchema },
  (ctx, { agent }) => directivesReport(ctx, agent),
);

export const directiveOperations: AnyOperation[] = [
  applyExport,
  removeBlocks,
  resumeBlocks,
  readChannels,
  readSignals,
  readFindings,
  readDigest,
  readProfile,
  readDirectives,
];
