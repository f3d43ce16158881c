import { z } from "zod";
import type { Paperclip } from "./client.ts";
import { unlessMissing } from "./error.ts";
import { orNull } from "./fields.ts";

const userSchema = z.object({ id: z.string(), name: orNull(z.string()), email: orNull(z.string()) });
const directorySchema = z.object({ users: z.array(z.object({ user: orNull(userSchema) })) });

export type PaperclipUser = z.output<typeof userSchema>;

/** The company's people, and the key's owner, who is the only one that older releases name. */
export async function listUsers(paperclip: Paperclip, companyId: string): Promise<PaperclipUser[]> {
  const read = paperclip.getCached(`/companies/${companyId}/user-directory`, directorySchema);
  const listed = ((await unlessMissing(read))?.users ?? []).flatMap(({ user }) => user ?? []);
  const owner = await readKeyOwner(paperclip);
  return listed.some(({ id }) => id === owner.id) ? listed : [...listed, owner];
}

const ownerSchema = z.object({ userId: z.string(), user: orNull(userSchema) });

/** The user under whose name Paperclip records all that Kiki writes. */
export async function readKeyOwner(paperclip: Paperclip): Promise<PaperclipUser> {
  const { userId, user } = await paperclip.getCached("/cli-auth/me", ownerSchema);
  return user ?? { id: userId, name: null, email: null };
}
