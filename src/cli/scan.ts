import type { Command } from "commander";

export function addScanCommand(_program: Command): void {}
