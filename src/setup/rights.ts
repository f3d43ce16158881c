import type { Named } from "../config/company.ts";
import { variableError } from "../config/environment.ts";
import { type Access, rightsIn } from "../paperclip/keys.ts";

export function requireRights(access: Access, company: Named): void {
  const rights = rightsIn(access, company.id);
  if (rights === "full") return;
  const standing = rights === "none" ? "no member" : "not an admin";
  throw variableError(
    "PAPERCLIP_API_KEY",
    `its owner is ${standing} of ${company.name}, so Paperclip would refuse some of Kiki's writes. Make them an admin there, or unset the key and sign in as one with "kiki init".`,
  );
}
