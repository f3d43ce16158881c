import type { Command } from "commander";

export function addSetUpCommands(_program: Command): void {}
