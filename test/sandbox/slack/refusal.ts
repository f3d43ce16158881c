/** Slack's `{ok: false, error}`. `extra` is merged into that reply. */
export class Refusal extends Error {
  readonly code: string;
  readonly extra: Record<string, unknown>;

  constructor(code: string, extra: Record<string, unknown> = {}) {
    super(code);
    this.code = code;
    this.extra = extra;
  }
}

export function refuse(code: string, ...details: string[]): never {
  const messages = details.map((detail) => `[ERROR] ${detail}`);
  throw new Refusal(code, messages.length > 0 ? { response_metadata: { messages } } : {});
}
