import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Channel } from "./channel.ts";
import { app, newId } from "./installation.ts";
import { refuse } from "./refusal.ts";
import type { Workspace } from "./workspace.ts";

export interface Upload {
  name: string;
  content?: string | Buffer;
  mimetype?: string;
  /** Kept by another service, at this address. */
  externalUrl?: string;
  /** As in a channel that is shared with another organisation: a message holds only its id. */
  needsLookUp?: boolean;
}

const SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><body>Sign in to Sandbox</body></html>";

/** What people have shared. Whoever may not download a file gets a sign-in page, with the status 200. */
export class Files {
  readonly #shared = new Map<string, { upload: Upload; channel: Channel; info: object }>();
  readonly #uploads = new Map<string, { name: string; length: number; content?: Buffer }>();
  readonly #workspace: Workspace;
  readonly #origin: string;

  constructor(workspace: Workspace, origin: string) {
    this.#workspace = workspace;
    this.#origin = origin;
  }

  /** Returns the file as a message holds it. */
  add(upload: Upload, channel: Channel): object {
    const { name, content = "", mimetype = "application/octet-stream", externalUrl } = upload;
    const id = newId("F");
    const info = {
      ...{ id, name, mimetype, size: Buffer.byteLength(content), file_access: "visible" },
      ...{ mode: externalUrl ? "external" : "hosted", is_external: Boolean(externalUrl) },
      url_private: externalUrl ?? `${this.#origin}/files-pri/${id}/${encodeURIComponent(name)}`,
    };
    this.#shared.set(id, { upload, channel, info });
    return upload.needsLookUp ? { id, mode: "file_access", file_access: "check_file_info" } : info;
  }

  beginUpload(name: string | undefined, length: number): object {
    if (!name || !(length > 0)) refuse("invalid_arguments");
    const id = newId("F");
    this.#uploads.set(id, { name, length });
    return { file_id: id, upload_url: `${this.#origin}/upload/${id}` };
  }

  async receive(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [upload, content] = [this.#uploads.get(id), await buffer(request)];
    if (upload?.length !== content.length) return void response.writeHead(400).end();
    upload.content = content;
    response.end(`OK - ${content.length}`);
  }

  /** It can be called once for each upload. */
  completeUpload(id: string, channel: Channel, thread_ts: string | undefined): object {
    const upload = this.#uploads.get(id);
    if (!upload?.content) refuse("file_not_found");
    this.#uploads.delete(id);
    const files = [this.add(upload, channel)];
    channel.add({ user: app.userId, bot_id: app.botId, subtype: "file_share", text: "", thread_ts, files });
    return { files };
  }

  contentOf(id: string): Upload["content"] {
    return this.#shared.get(id)?.upload.content;
  }

  info(id = ""): object {
    const file = this.#shared.get(id);
    return file?.channel.hasKiki ? file.info : refuse("file_not_found");
  }

  serve(id: string, request: IncomingMessage, response: ServerResponse): void {
    const { upload, channel } = this.#shared.get(id) ?? {};
    if (!upload) return void response.writeHead(404).end();
    const mayRead =
      request.headers.authorization === `Bearer ${app.botToken}` &&
      this.#workspace.scopes.has("files:read") &&
      channel?.hasKiki;
    response
      .writeHead(200, {
        "content-type": mayRead ? (upload.mimetype ?? "application/octet-stream") : "text/html",
      })
      .end(mayRead ? upload.content : SIGN_IN_PAGE);
  }
}
