import { follows } from "../sandbox/model/follow-script.ts";
import type { Company } from "../sandbox/paperclip/company.ts";
import type { Script } from "../sandbox/paperclip/script.ts";

/** Agents are small scripts, or the real Claude program, whose fake model takes the same steps. */
export type Cast = "scripted" | "real";

type Actor = {
  id: string;
  name: string;
  setScript(script: Script): Promise<void>;
  /** What each run was told, with its instructions, oldest first. */
  prompts(): Promise<string[]>;
};

export const OWN_INSTRUCTIONS = "Keep short notes of what you change.";

export async function hireActor(company: Company, cast: Cast, name: string, script: Script): Promise<Actor> {
  const fields = { name, instructionsBundle: { files: { "AGENTS.md": OWN_INSTRUCTIONS } } };
  if (cast === "scripted") {
    const agent = await company.createAgent({ ...fields, adapter: "claude_local", script });
    const prompts = async () =>
      (await agent.recordedRuns()).map((run) => `${run.instructions}\n${run.prompt}`);
    return { ...agent, prompts };
  }
  const { id, model } = await company.hireRealAgent({ ...fields, program: "claude", mind: follows(script) });
  return {
    id,
    name,
    async setScript(next) {
      model.mind = follows(next);
    },
    prompts: async () => model.questions.filter(({ kind }) => kind === "prompt").map(({ news }) => news),
  };
}
