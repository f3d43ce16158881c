import { randomUUID } from "node:crypto";
import { type Request, requester } from "./request.ts";

/** A person who is signed in to an `authenticated` Paperclip in a browser. */
export type SignedInUser = {
  request: Request;
  /** Presses Approve on the page that a CLI's `approvalUrl` or `approvalPath` opens. */
  approveChallenge(approvalUrl: string): Promise<void>;
  cancelChallenge(approvalUrl: string): Promise<void>;
};

export async function signUp(url: string, name: string): Promise<SignedInUser> {
  const response = await fetch(`${url}/api/auth/sign-up/email`, {
    method: "POST",
    headers: { "content-type": "application/json", origin: url },
    body: JSON.stringify({ name, email: `${randomUUID()}@example.test`, password: randomUUID() }),
  });
  if (!response.ok) throw new Error(`Signing up failed: ${response.status} ${await response.text()}`);
  const cookies = response.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
  const request = requester(url, { cookie: cookies.join("; "), origin: url });

  async function answer(approvalUrl: string, verb: string): Promise<void> {
    const page = new URL(approvalUrl, url);
    const id = page.pathname.split("/").at(-1);
    await request("POST", `/cli-auth/challenges/${id}/${verb}`, { token: page.searchParams.get("token") });
  }

  return {
    request,
    approveChallenge: (approvalUrl) => answer(approvalUrl, "approve"),
    cancelChallenge: (approvalUrl) => answer(approvalUrl, "cancel"),
  };
}
