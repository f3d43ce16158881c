import { z } from "zod";
import { Control } from "../slack/controls.ts";

const keySchema = z.object({ key: z.string() });

export const takeButton = new Control("notice_take", "change", keySchema);
export const openButton = new Control("notice_open", "read", keySchema);
export const moreButton = new Control("notice_more", "read", z.object({ from: z.number() }));
