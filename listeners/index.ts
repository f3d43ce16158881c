import type { App } from "@slack/bolt";
import type { Kiki } from "../src/context.ts";
import { listenForDirectives } from "./directives.ts";
import { listenForHome } from "./home.ts";
import { listenForIntake } from "./intake.ts";
import { listenForMaintenance } from "./maintenance.ts";
import { listenForNotices } from "./notices.ts";
import { listenForOperations } from "./operations.ts";
import { listenForProposals } from "./proposals.ts";
import { listenForReaper } from "./reaper.ts";
import { listenForRequests } from "./requests.ts";
import { Router } from "./router.ts";
import { listenForRoutines } from "./routines.ts";
import { listenForSteering } from "./steering.ts";
import { listenForWaste } from "./waste.ts";
import { listenForWork } from "./work.ts";

export function listen(app: App, kiki: Kiki): Router {
  const on = new Router(app, kiki);
  listenForIntake(on);
  listenForReaper(on);
  listenForWaste(on);
  listenForSteering(on);
  listenForWork(on);
  listenForRequests(on);
  listenForRoutines(on);
  listenForProposals(on);
  listenForMaintenance(on);
  listenForDirectives(on);
  listenForNotices(on);
  listenForOperations(on);
  listenForHome(on);
  return on;
}
