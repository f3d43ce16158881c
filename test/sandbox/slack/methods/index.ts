import { app, team } from "../installation.ts";
import { chatMethods } from "./chat.ts";
import { conversationMethods } from "./conversations.ts";
import { historyMethods } from "./history.ts";
import { json, type Method, perMinute } from "./method.ts";
import { scheduleMethods } from "./scheduled.ts";
import { userMethods } from "./users.ts";

export const methods = new Map<string, Method>(
  Object.entries({
    ...chatMethods,
    ...conversationMethods,
    ...historyMethods,
    ...scheduleMethods,
    ...userMethods,
    "auth.test": {
      perMinute: 600,
      run: () => ({
        url: team.url,
        team: team.name,
        team_id: team.id,
        user: "kiki",
        user_id: app.userId,
        bot_id: app.botId,
        is_enterprise_install: false,
      }),
    },
    "apps.connections.open": {
      perMinute: perMinute.tier3,
      run: (_args, { sockets }) => ({ url: sockets.newUrl() }),
    },
    "views.open": {
      perMinute: perMinute.tier4,
      run: (args, { views }) => ({ view: views.open(args.trigger_id, json(args.view, "invalid_arguments")) }),
    },
    "views.update": {
      perMinute: perMinute.tier4,
      run: (args, { views }) => ({
        view: views.update(args.view_id, json(args.view, "invalid_arguments"), args.hash),
      }),
    },
    "views.publish": {
      perMinute: perMinute.tier4,
      run: (args, { views, workspace }) => ({
        view: views.publish(workspace.user(args.user_id).id, json(args.view, "invalid_arguments"), args.hash),
      }),
    },
  } satisfies Record<string, Method>),
);
