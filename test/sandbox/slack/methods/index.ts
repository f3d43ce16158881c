import { app, team } from "../installation.ts";
import { refuse } from "../refusal.ts";
import { validate } from "../validation.ts";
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
    "bots.info": {
      scope: "users:read",
      perMinute: perMinute.tier3,
      run: (args) =>
        args.bot === app.botId
          ? { bot: { id: app.botId, name: "Kiki", app_id: app.id, user_id: app.userId, deleted: false } }
          : refuse("bot_not_found"),
    },
    "files.getUploadURLExternal": {
      scope: "files:write",
      perMinute: perMinute.tier4,
      run: (args, { files }) => files.beginUpload(args.filename, Number(args.length)),
    },
    "files.completeUploadExternal": {
      scope: "files:write",
      perMinute: perMinute.tier4,
      run(args, { files, workspace }) {
        const [file] = json(args.files, "invalid_arguments") as { id: string }[];
        return files.completeUpload(file?.id ?? "", workspace.joinedChannel(args.channel_id), args.thread_ts);
      },
    },
    "files.info": {
      scope: "files:read",
      perMinute: perMinute.tier4,
      run: (args, { files }) => ({ file: files.info(args.file) }),
    },
    "blocks.validate": {
      perMinute: perMinute.tier3,
      run({ blocks, message, view }) {
        const given = Object.entries({ blocks, message, view }).filter(([, value]) => value !== undefined);
        const [kind, value] = (given.length === 1 && given[0]) || refuse("invalid_arguments");
        validate(kind, json(value, "invalid_arguments"));
        return {};
      },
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
