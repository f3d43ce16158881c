/** The code that Postgres or the network gave a failure, under whatever wraps it. */
export function sqlState(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return "code" in error ? String(error.code) : sqlState(error.cause);
}
