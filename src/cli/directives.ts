import type { Command } from "commander";

export function addDirectiveCommands(_program: Command): void {}
