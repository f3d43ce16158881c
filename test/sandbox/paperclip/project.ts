import { execFile } from "node:child_process";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Employer } from "./agent.ts";
import type { Json } from "./request.ts";

export type ProjectOptions = {
  name?: string;
  /** The files of its git workspace, by path. `null` makes a project without a workspace. */
  files?: Record<string, string> | null;
  [field: string]: unknown;
};

/** Returns Paperclip's project. Its workspace is on disk at `primaryWorkspace.cwd`. */
export async function createProject(employer: Employer, options: ProjectOptions): Promise<Json> {
  const { files = { "README.md": "# Website\n" }, ...fields } = options;
  const workspace = files && {
    name: "main",
    cwd: await createRepository(employer.folder, files),
    isPrimary: true,
  };
  return employer.board("POST", `/companies/${employer.companyId}/projects`, {
    name: "Website",
    status: "in_progress",
    workspace: workspace ?? undefined,
    ...fields,
  });
}

async function createRepository(parent: string, files: Record<string, string>): Promise<string> {
  const cwd = await mkdtemp(join(parent, "workspace-"));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    await writeFile(join(cwd, path), content);
  }
  // Without HOME and GIT_DIR, neither the user's git settings nor a hook that runs the tests reach it.
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const author = ["-c", "user.name=Sandbox", "-c", "user.email=sandbox@example.test"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "--allow-empty", "-m", "Start"]]) {
    await promisify(execFile)("git", args, { cwd, env });
  }
  return cwd;
}
