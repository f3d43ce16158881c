#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { ServiceError, UserError } from "../base/errors.ts";
import { packageFile } from "../base/package-file.ts";
import { addDirectiveCommands } from "./directives.ts";
import { addLearnCommand } from "./learn.ts";
import { addDataCommands, addRetireCommand, addStartCommand } from "./operations.ts";
import { addScanCommand } from "./scan.ts";
import { addSetUpCommands } from "./set-up.ts";

const { version, description } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
const program = new Command("kiki").description(description).version(version);

addStartCommand(program);
addScanCommand(program);
addSetUpCommands(program);
addLearnCommand(program);
addDirectiveCommands(program);
addDataCommands(program);
addRetireCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError || error instanceof ServiceError)) throw error;
  // Exits at once: a start that failed may have left timers behind.
  program.error(error.message.replace(/(?!\n)\p{Cc}/gu, " "));
}
