import type { View } from "./block-kit.ts";
import { newId } from "./installation.ts";
import { refuse } from "./refusal.ts";
import { validView } from "./validation.ts";

/** Each user's open modal and App Home. Views are live records, like messages. */
export class Views {
  readonly modals = new Map<string, View>();
  readonly homes = new Map<string, View>();
  /** What each person's selects show as chosen. Their client keeps that for as long as the block keeps its id. */
  readonly choices = new Map<string, string>();
  readonly #triggers = new Map<string, { user: string; expires: number; used: boolean }>();
  readonly #triggerMs: number;

  constructor(triggerMs: number) {
    this.#triggerMs = triggerMs;
  }

  newTrigger(user: string): string {
    const id = newId("trigger.");
    this.#triggers.set(id, { user, expires: Date.now() + this.#triggerMs, used: false });
    return id;
  }

  open(triggerId: string | undefined, content: unknown): View {
    const view = { ...validView(content, "modal"), id: newId("V") };
    const trigger = this.#triggers.get(triggerId ?? "") ?? refuse("invalid_trigger_id");
    if (trigger.used) refuse("exchanged_trigger_id");
    if (Date.now() >= trigger.expires) refuse("expired_trigger_id");
    trigger.used = true;
    this.modals.set(trigger.user, view);
    return view;
  }

  update(id: string | undefined, content: unknown, hash?: string): View {
    const view =
      [...this.modals.values(), ...this.homes.values()].find((shown) => shown.id === id) ??
      refuse("not_found");
    if (hash && hash !== view.hash) refuse("hash_conflict");
    const next = validView(content, view.type);
    return Object.assign(view, { submit: undefined, notify_on_close: undefined }, next);
  }

  publish(user: string, content: unknown, hash?: string): View {
    const shown = this.homes.get(user);
    if (shown) return this.update(shown.id, content, hash);
    const view = { ...validView(content, "home"), id: newId("V") };
    this.homes.set(user, view);
    return view;
  }
}
