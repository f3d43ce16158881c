import { z } from "zod";
import type { SlackApi } from "./api.ts";
import { People } from "./people.ts";

const identitySchema = z
  .object({
    user_id: z.string(),
    bot_id: z.string(),
    team_id: z.string(),
    enterprise_id: z.string().nullish(),
    url: z.string(),
    response_metadata: z.object({ scopes: z.array(z.string()).optional() }).optional(),
  })
  .transform((reply) => ({
    userId: reply.user_id,
    botId: reply.bot_id,
    teamId: reply.team_id,
    enterpriseId: reply.enterprise_id ?? undefined,
    workspaceUrl: reply.url,
    scopes: reply.response_metadata?.scopes,
  }));

export type Identity = z.output<typeof identitySchema>;

/** One workspace, as Kiki's bot user. */
export interface Slack {
  api: SlackApi;
  self: Identity;
  people: People;
}

export async function connectSlack(api: SlackApi): Promise<Slack> {
  const self = await api.call("auth.test", {}, identitySchema);
  return { api, self, people: new People(api, self) };
}

export function messageUrl({ self }: Slack, channelId: string, ts: string): string {
  return new URL(`archives/${channelId}/p${ts.replace(".", "")}`, self.workspaceUrl).href;
}
