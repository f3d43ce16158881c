import type { Args } from "./methods/method.ts";
import { Refusal } from "./refusal.ts";

export interface Call {
  method: string;
  args: Args;
  at: number;
  /** Slack's error code, if the call was refused. */
  error?: string;
  detail?: Record<string, unknown>;
  /** Whether the test had a fault injected into this call. */
  faulted?: boolean;
}

/** Runs the work of a call, turning a refusal into Slack's reply and a note on the call. */
export function answer(call: Call, work: () => object | undefined): { ok: boolean; error?: string } {
  try {
    return { ok: true, ...work() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    Object.assign(call, { error: error.code, detail: error.extra });
    return { ok: false, error: error.code, ...error.extra };
  }
}
