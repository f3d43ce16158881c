/** A fault that the user can fix. Its message says how, and is shown without a stack trace. */
export class UserError extends Error {
  override name = "UserError";
}

/** The innermost cause's message: wrappers such as "fetch failed" or a query's text say less. */
export function errorText(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.errors.length > 0) return errorText(error.errors[0]);
  return error.cause ? errorText(error.cause) : error.message;
}
