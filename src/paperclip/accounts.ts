import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { ifReadable, textIfReadable } from "./fields.ts";
import type { IssueDetail } from "./issue-detail.ts";
import { readKeyOwner } from "./users.ts";

// A run acts for one user. A comment or a wake makes that the owner of Kiki's key.

/** Where another user is responsible for the issue: `personal` if the agent uses an account of theirs, else `shared`. */
export type Accounts = "key_owners" | "shared" | "personal";

const agentSchema = z.object({
  runtimeConfig: ifReadable(z.object({ aiConnection: ifReadable(z.object({ mode: z.string() })) })),
  adapterConfig: ifReadable(
    z.object({ env: ifReadable(z.record(z.string(), ifReadable(z.object({ type: z.string() })))) }),
  ),
});

const templateSchema = ifReadable(z.object({ sourceTemplateKey: textIfReadable }));
const connectionsSchema = z.object({
  connections: z.array(z.object({ config: templateSchema, transportConfig: templateSchema })),
});

/** Whose accounts that agent's runs on the issue use. */
export async function readAccounts(
  paperclip: Paperclip,
  { companyId, responsibleUserId }: IssueDetail,
  agentId: string,
): Promise<Accounts> {
  if (!responsibleUserId || responsibleUserId === (await readKeyOwner(paperclip)).id) return "key_owners";
  const [agent, tools] = await Promise.all([
    unlessMissing(paperclip.getCached(`/agents/${agentId}`, agentSchema)),
    unlessMissing(paperclip.getCached(`/companies/${companyId}/tools/connections`, connectionsSchema)),
  ]);
  const isPersonal =
    agent?.runtimeConfig?.aiConnection?.mode === "responsible_user" ||
    Object.values(agent?.adapterConfig?.env ?? {}).some((value) => value?.type === "user_secret_ref") ||
    // Paperclip picks the GitHub identity by the user, and does not show an admin who has one.
    tools?.connections.some(({ config, transportConfig }) =>
      [config, transportConfig].some((one) => one?.sourceTemplateKey === "github"),
    );
  return isPersonal ? "personal" : "shared";
}
