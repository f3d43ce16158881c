import type { Backend } from "./backend.ts";
import { answer, type Call } from "./call-log.ts";
import { app, team } from "./installation.ts";
import { argsOf } from "./methods/method.ts";
import type { Ack } from "./socket-mode.ts";
import { teamOf } from "./wire.ts";
import type { User } from "./workspace.ts";

export async function send(slack: Backend, type: string, payload: object): Promise<Ack> {
  const ack = await slack.sockets.send({ type, accepts_response_payload: true, payload }, slack.ackMs);
  if (!ack) throw new Error(`The app did not acknowledge (${slack.sockets.connections} working connections)`);
  return ack;
}

export function sendInteractive(slack: Backend, user: User, payload: object): Promise<Ack> {
  return send(slack, "interactive", {
    api_app_id: app.id,
    team: { id: team.id, domain: team.domain },
    user: { id: user.id, username: user.name, name: user.name, team_id: teamOf(user) },
    trigger_id: slack.views.newTrigger(user.id),
    is_enterprise_install: false,
    ...payload,
  });
}

/** What an acknowledgement asks Slack to show is checked and logged like a call. */
export function applyAck(slack: Backend, ack: Ack, apply: () => unknown): void {
  const call: Call = { method: "ack", args: argsOf(ack.payload), at: Date.now() };
  slack.calls.push(call);
  answer(call, () => void apply());
}
