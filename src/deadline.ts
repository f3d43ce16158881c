import { SECOND } from "./clock.ts";

/**
 * Backs up a time-out of `fetch`. In Node 20, a call that is aborted while its body is being read can
 * stay pending for ever, and with it the job that made it.
 */
export async function withDeadline<T>(call: Promise<T>, timeout: number): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, timeout + SECOND, new Error("The reply did not end in time"));
  });
  try {
    return await Promise.race([call, overdue]);
  } finally {
    clearTimeout(timer);
  }
}
