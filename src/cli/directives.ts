import type { Command } from "commander";
import { performLazily } from "../app/socket/perform-lazily.ts";
import { errorText, UserError } from "../base/errors.ts";
import { oneLine, plural } from "../base/text.ts";

interface CompanyOption {
  company?: string;
}

const COMPANY = [
  "--company <company>",
  "its name, issue prefix or id; needed only if there are several",
] as const;

export function addDirectiveCommands(program: Command): void {
  program
    .command("mcp")
    .description("serve Kiki's read-only tools to an MCP client, on stdio")
    .option("--dir <folder>", "the folder in which you run kiki start (default: the current one)")
    .action(async ({ dir }: { dir?: string }) => {
      if (dir) enter(dir);
      const { serveMcp } = await import("../mcp/server.ts");
      await serveMcp(program.version() ?? "");
    });

  const directives = program.command("directives").description("turn the agents' directives off or on");
  directives
    .command("remove")
    .description("take Kiki's block out of every agent's instructions, and write none until resumed")
    .option(...COMPANY)
    .action(remove);
  directives
    .command("resume")
    .description("write directives again")
    .option(...COMPANY)
    .action(resume);
}

function enter(folder: string): void {
  try {
    process.chdir(folder);
  } catch (error) {
    throw new UserError(`--dir: ${errorText(error)}. Give the full path of the folder that holds kiki.yaml.`);
  }
}

async function remove(options: CompanyOption): Promise<void> {
  const { removed, failed } = await performLazily(({ removeBlocks }) => removeBlocks, options);
  console.log(`Removed the block from the instructions of ${plural(removed.length, "agent")}.`);
  console.log('Kiki writes no directives until you run "kiki directives resume".');
  if (failed.length === 0) return;
  const lines = failed.map(({ agent, why }) => `  ${oneLine(`${agent}: ${why}`, 400)}`);
  throw new UserError(["These may still hold a block:", ...lines].join("\n"));
}

async function resume(options: CompanyOption): Promise<void> {
  const wereOff = await performLazily(({ resumeBlocks }) => resumeBlocks, options);
  console.log(
    wereOff ? "Directives are on again. The running bot writes them." : "Directives were on already.",
  );
}
