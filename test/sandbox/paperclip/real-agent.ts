import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type FakeModel, type Mind, startModel } from "../model/server.ts";
import type { Employer } from "./agent.ts";
import { installPaperclip } from "./install.ts";
import { type Login, PROGRAMS, type Program } from "./programs.ts";

export type RealAgentOptions = {
  program: Program;
  mind: Mind;
  /** Default: none is named, which gives ACP where the program has it. */
  engine?: "cli";
  /** Default: `key`. Each is made up. */
  login?: Login;
  name?: string;
  adapterConfig?: Record<string, unknown>;
  /** Other fields, such as `role` and `reportsTo`, go to Paperclip as they are. */
  [field: string]: unknown;
};

export type RealAgent = { id: string; name: string; model: FakeModel };

/** Hires the maker's own program, with a home of its own, and a fake model as all that it can reach. */
export async function hireRealAgent(employer: Employer, options: RealAgentOptions): Promise<RealAgent> {
  const { program, mind, engine, login = "key", adapterConfig, ...fields } = options;
  const { server } = await installPaperclip();
  const home = await mkdtemp(join(employer.folder, "home-"));
  const model = await startModel(mind);
  try {
    const modules = join(server, "../../../..");
    const { files = {}, env, ...config } = await PROGRAMS[program]({ url: model.url, home, login, modules });
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(home, name)), { recursive: true });
      await writeFile(join(home, name), text);
    }
    const proxy = { HTTPS_PROXY: model.url, HTTP_PROXY: model.url, NO_PROXY: "127.0.0.1,localhost" };
    const { id, name } = await employer.board("POST", `/companies/${employer.companyId}/agents`, {
      name: "Builder",
      role: "engineer",
      ...fields,
      adapterType: `${program}_local`,
      adapterConfig: { ...config, engine, ...adapterConfig, env: { HOME: home, ...proxy, ...env } },
    });
    return { id, name, model };
  } catch (error) {
    await model.stop();
    throw error;
  }
}
