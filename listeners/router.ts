import type { App } from "@slack/bolt";
import type { Kiki } from "../src/context.ts";
import { MissedMessages } from "../src/intake/missed.ts";
import type { Subcommand } from "../src/slack/commands/subcommand.ts";
import type { Access, Control, Reply, ShortcutUse } from "../src/slack/controls.ts";
import { listenForCommands } from "./commands.ts";
import { listenForControls, listenForShortcut } from "./controls.ts";
import { type FormCheck, Presses, type PressHandler } from "./presses.ts";

/** Where each flow registers what it answers. */
export class Router {
  readonly presses: Presses;
  readonly subcommands: Subcommand[] = [];
  readonly missed = new MissedMessages(this);

  constructor(
    readonly app: App,
    readonly kiki: Kiki,
  ) {
    this.presses = new Presses(kiki);
    listenForCommands(app, kiki, this.subcommands);
    listenForControls(app, kiki, this.presses);
  }

  command(subcommand: Subcommand): void {
    this.subcommands.push(subcommand);
  }

  control<Value>(control: Control<Value>, handle: PressHandler<Value>, check?: FormCheck<Value>): void {
    this.presses.register(control, handle, check);
  }

  /** A shortcut on messages, by its id in the manifest. */
  shortcut(id: string, access: Access, handle: (use: ShortcutUse) => Promise<Reply | undefined>): void {
    listenForShortcut(this.app, this.kiki, this.presses, { id, access }, handle);
  }
}
