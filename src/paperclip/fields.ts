import { z } from "zod";

export const instant = z.string().pipe(z.coerce.date());

/** Older releases leave out fields that newer ones send as null. */
export function orNull<T extends z.ZodType>(schema: T): z.ZodType<z.output<T> | null> {
  return schema.nullable().default(null);
}
