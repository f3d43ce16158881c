import { type Environment, variableError } from "../src/config/environment.ts";
import { errorText } from "../src/errors.ts";
import type { Store } from "./database.ts";

// SQLSTATE: a refused login, an unknown database, missing rights.
const WRONG_ADDRESS = /^(?:28|3D|42501)/;

/** Only the driver in use is loaded: each costs memory. */
export async function openStore(env: Environment): Promise<Store> {
  if (!env.DATABASE_URL) return (await import("./embedded.ts")).openEmbedded(env.KIKI_DATA_DIR);
  try {
    return await (await import("./postgres.ts")).openPostgres(env.DATABASE_URL);
  } catch (error) {
    if (!WRONG_ADDRESS.test(sqlState(error))) throw error;
    throw variableError(
      "DATABASE_URL",
      `Postgres refused it (${errorText(error)}). Check the user, the password and the database, and that the user may create the schema "kiki".`,
    );
  }
}

function sqlState(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return "code" in error ? String(error.code) : sqlState(error.cause);
}
