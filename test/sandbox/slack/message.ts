import type { Block } from "./block-kit.ts";

export interface Metadata {
  event_type: string;
  event_payload: Record<string, unknown>;
}

export interface Content {
  text: string;
  blocks?: Block[];
  metadata?: Metadata;
}

/** A live record: an update changes this object. */
export interface Message extends Content {
  channel: string;
  ts: string;
  user: string;
  bot_id?: string;
  app_id?: string;
  subtype?: string;
  thread_ts?: string;
  files?: object[];
  attachments?: object[];
  edited?: { user: string; ts: string };
  reactions: { name: string; users: string[] }[];
  /** What it said before each update, oldest first. */
  edits: Content[];
  /** For an ephemeral message, the only user who sees it. */
  visibleTo?: string;
}

export function edit(message: Message, content: Content): void {
  const { text, blocks, metadata } = message;
  message.edits.push({ text, blocks, metadata });
  Object.assign(message, { blocks: undefined, metadata: undefined }, content);
}
