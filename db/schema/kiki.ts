import { pgSchema, timestamp } from "drizzle-orm/pg-core";

/** Everything lives here, so that Kiki can share a database with Paperclip. */
export const kiki = pgSchema("kiki");

export const timeColumn = () => timestamp({ withTimezone: true, precision: 3 });
