import type { App } from "@slack/bolt";
import type { Kiki } from "../src/context.ts";
import { OPEN_LINK } from "../src/slack/blocks.ts";
import type { Subcommand } from "../src/slack/commands/subcommand.ts";
import type { Control } from "../src/slack/controls.ts";
import { listenForCommands } from "./commands.ts";
import { listenForControl, type PressHandler } from "./controls.ts";

/** Where each flow registers what it answers. */
export class Router {
  private readonly subcommands: Subcommand[] = [];

  constructor(
    readonly app: App,
    readonly kiki: Kiki,
  ) {
    listenForCommands(app, kiki, this.subcommands);
    // Slack wants even a link button acknowledged.
    app.action(OPEN_LINK, ({ ack }) => ack());
  }

  command(subcommand: Subcommand): void {
    this.subcommands.push(subcommand);
  }

  control<Value>(control: Control<Value>, handle: PressHandler<Value>): void {
    listenForControl(this.app, this.kiki, control, handle);
  }
}
