import { performLazily } from "../app/socket/perform-lazily.ts";
import { UserError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";

interface CompanyOption {
  company?: string;
}

export async function removeDirectives(options: CompanyOption): Promise<void> {
  const { removed, failed } = await performLazily(({ removeBlocks }) => removeBlocks, options);
  console.log(`Removed the block from the instructions of ${plural(removed.length, "agent")}.`);
  console.log('Kiki writes no directives until you run "kiki directives resume".');
  if (failed.length === 0) return;
  const lines = failed.map(({ agent, why }) => `  ${oneLine(`${agent}: ${why}`, 400)}`);
  throw new UserError(["These may still hold a block:", ...lines].join("\n"));
}

export async function turnDirectivesOn(options: CompanyOption): Promise<void> {
  const wereOff = await performLazily(({ resumeBlocks }) => resumeBlocks, options);
  console.log(
    wereOff ? "Directives are on again. The running bot writes them." : "Directives were on already.",
  );
}
