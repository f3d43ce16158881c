import { team } from "../installation.ts";
import { refuse } from "../refusal.ts";
import { wireUser } from "../wire.ts";
import type { Group, User, Workspace } from "../workspace.ts";
import { isOn, type Method, perMinute } from "./method.ts";
import { page } from "./paging.ts";

function ownUsers(workspace: Workspace): User[] {
  return [...workspace.users.values()].filter(({ kind }) => kind !== "outsider");
}

function groupsOf({ groups, groupsError }: Workspace): Group[] {
  return groupsError ? refuse(groupsError) : groups;
}

export const userMethods: Record<string, Method> = {
  "users.info": {
    scope: "users:read",
    perMinute: perMinute.tier4,
    run: (args, { workspace }) => ({ user: wireUser(workspace.user(args.user), workspace.scopes) }),
  },
  "users.list": {
    scope: "users:read",
    perMinute: perMinute.tier2,
    run(args, { workspace }) {
      const { items, response_metadata } = page(
        ownUsers(workspace),
        ({ id }) => id,
        args,
        workspace.pageSize,
      );
      return { members: items.map((user) => wireUser(user, workspace.scopes)), response_metadata };
    },
  },
  "users.lookupByEmail": {
    scope: "users:read.email",
    perMinute: perMinute.tier3,
    run(args, { workspace }) {
      const user = ownUsers(workspace).find(
        ({ email, deactivated }) => !deactivated && email.toLowerCase() === args.email?.toLowerCase(),
      );
      return { user: wireUser(user ?? refuse("users_not_found"), workspace.scopes) };
    },
  },
  "usergroups.list": {
    scope: "usergroups:read",
    perMinute: perMinute.tier2,
    run: (args, { workspace }) => ({
      usergroups: groupsOf(workspace).map(({ id, handle, members }) => ({
        id,
        team_id: team.id,
        handle,
        name: handle,
        date_delete: 0,
        users: isOn(args.include_users) ? members.map((member) => member.id) : undefined,
      })),
    }),
  },
  "usergroups.users.list": {
    scope: "usergroups:read",
    perMinute: perMinute.tier2,
    run(args, { workspace }) {
      const group = groupsOf(workspace).find(({ id }) => id === args.usergroup) ?? refuse("no_such_subteam");
      return { users: group.members.map(({ id }) => id) };
    },
  },
};
