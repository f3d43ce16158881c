import { z } from "zod";
import { oneLine } from "../base/text.ts";

export const instant = z.string().pipe(z.coerce.date());

/** Older releases leave out fields that newer ones send as null. */
export function orNull<T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | null> {
  return schema.nullable().default(null);
}

/** For a field that Kiki can do without: whatever does not fit counts as absent. */
export function ifReadable<T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | null> {
  return schema.nullable().catch(null);
}

export const textIfReadable = ifReadable(z.string());

/** A row of a list that does not fit its schema. */
export interface UnreadableRow {
  id: string;
  /** An issue's identifier or an agent's name, or else the id. Outside text. */
  name: string;
  problem: string;
}

const labelsSchema = z
  .object({ id: textIfReadable, identifier: textIfReadable, name: textIfReadable })
  .catch({ id: null, identifier: null, name: null });

export function unreadableRow(row: unknown, error: z.ZodError): UnreadableRow {
  const { id, identifier, name } = labelsSchema.parse(row);
  return { id: id ?? "", name: identifier ?? name ?? id ?? "(no name)", problem: problemIn(error) };
}

/** One row that does not fit must not hide the others. */
export function sortOutRows<T>(
  rows: unknown[],
  schema: z.ZodType<T>,
): { readable: T[]; unreadable: UnreadableRow[] } {
  const results = rows.map((row) => schema.safeParse(row));
  return {
    readable: results.flatMap(({ data }) => data ?? []),
    unreadable: results.flatMap(({ error }, index) => (error ? unreadableRow(rows[index], error) : [])),
  };
}

/** Such as "status: expected string, received null". */
export function problemIn({ issues }: z.ZodError): string {
  const problems = issues.map(({ path, message }) =>
    [path.join("."), message.replace("Invalid input: ", "")].filter(Boolean).join(": "),
  );
  return oneLine(problems.join("; "), 200);
}
