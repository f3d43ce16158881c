import { and, eq, like } from "drizzle-orm";
import type { CompanyScope } from "../database.ts";
import type { MessageRow } from "../messages.ts";
import { messages } from "../schema/messages.ts";

/** Kiki's messages whose keys begin with `prefix`. */
export function messagesUnder({ db, company }: CompanyScope, prefix: string): Promise<MessageRow[]> {
  return db
    .select()
    .from(messages)
    .where(and(eq(messages.companyId, company.id), like(messages.key, `${prefix}%`)));
}
