import { z } from "zod";
import { Control } from "../slack/controls.ts";

// Like all of a notice's buttons, these carry its key.

export const takeButton = new Control("notice_take", "change", z.null(), (_, { noticeKey }) => ({
  incident: noticeKey,
}));
export const openButton = new Control("notice_open", "read", z.null());
export const moreButton = new Control("notice_more", "read", z.object({ from: z.number() }));
