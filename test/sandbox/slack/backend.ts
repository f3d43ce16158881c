import type { Server } from "node:http";
import type { Call } from "./call-log.ts";
import { Events } from "./events.ts";
import { Faults } from "./faults.ts";
import { Files } from "./files.ts";
import { Scheduled } from "./methods/scheduled.ts";
import { RateLimits } from "./rate-limits.ts";
import { ResponseUrls } from "./response-urls.ts";
import { SocketMode } from "./socket-mode.ts";
import { Views } from "./views.ts";
import { Workspace } from "./workspace.ts";

export interface SlackOptions {
  /** Default: any free port. */
  port?: number;
  /** Answer 429 beyond Slack's rate limits. Default: off. */
  rateLimits?: boolean;
  /** How long a trigger id can open a modal. Default: 3 s. */
  triggerMs?: number;
  /** How long a click or command waits for its acknowledgement before it throws. Default: 30 s, for loaded machines. */
  ackMs?: number;
  /** The waits before each redelivery of an unacknowledged event. Default: at once, 1 min, 5 min. */
  retryDelaysMs?: number[];
  /** The most items in one page. A small value makes the app follow cursors. */
  pageSize?: number;
}

/** The parts of the stand-in, which both the app's calls and people's actions work on. */
export class Backend {
  readonly workspace = new Workspace();
  readonly scheduled = new Scheduled();
  readonly faults = new Faults();
  readonly calls: Call[] = [];
  readonly files: Files;
  readonly rateLimits: RateLimits;
  readonly views: Views;
  readonly sockets: SocketMode;
  readonly events: Events;
  readonly responseUrls: ResponseUrls;
  readonly ackMs: number;

  constructor(server: Server, origin: string, options: SlackOptions) {
    this.workspace.pageSize = options.pageSize ?? this.workspace.pageSize;
    this.files = new Files(this.workspace, origin);
    this.rateLimits = new RateLimits(options.rateLimits ?? false);
    this.views = new Views(options.triggerMs ?? 3000);
    this.sockets = new SocketMode(server, origin);
    this.events = new Events(this.sockets, options.retryDelaysMs ?? [0, 60_000, 300_000]);
    this.responseUrls = new ResponseUrls(this.workspace, origin);
    this.ackMs = options.ackMs ?? 30_000;
  }
}
