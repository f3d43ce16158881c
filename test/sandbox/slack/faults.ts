import type { Args } from "./methods/method.ts";

/** Only `lost-reply` and `500-after-write` let the call take effect. `{error}` answers with that Slack error code. */
export type FaultKind =
  "500" | "429" | "hang" | "reset" | "lost-reply" | "500-after-write" | { error: string };

export interface FaultOptions {
  /** Default 1. `Infinity` lasts until `clear()`. */
  times?: number;
  when?: (args: Args) => boolean;
  /** Seconds, for a 429. Default 1. */
  retryAfter?: number;
}

export interface Fault extends Required<FaultOptions> {
  method: string;
  kind: FaultKind;
  hits: number;
  clear(): void;
}

export class Faults {
  readonly #active = new Set<Fault>();

  /** `method` is a Web API method, `response_url`, or `*` for all. */
  add(
    method: string,
    kind: FaultKind,
    { times = 1, when = () => true, retryAfter = 1 }: FaultOptions = {},
  ): Fault {
    const fault: Fault = {
      method,
      kind,
      times,
      when,
      retryAfter,
      hits: 0,
      clear: () => void this.#active.delete(fault),
    };
    this.#active.add(fault);
    return fault;
  }

  clear(): void {
    this.#active.clear();
  }

  take(method: string, args: Args): Fault | undefined {
    const fault = [...this.#active].find(
      (one) => [method, "*"].includes(one.method) && one.hits < one.times && one.when(args),
    );
    if (fault) fault.hits += 1;
    return fault;
  }
}
