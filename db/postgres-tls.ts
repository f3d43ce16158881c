import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import { errorText } from "../src/base/errors.ts";
import { variableError } from "../src/config/environment.ts";
import { sqlState } from "./database.ts";

/** The two drivers read `sslmode` differently, so each gets an address without it, and the same `ssl`. */
export interface Route {
  url: string;
  ssl: ConnectionOptions | false;
}

const TLS_PARAMETERS = ["ssl", "sslmode", "sslrootcert", "sslcert", "sslkey", "uselibpqcompat"];
/** What `ssl=` means in the addresses that hosts hand out for Node. */
const MODE_OF_FLAG: Record<string, string> = {
  true: "verify-full",
  1: "verify-full",
  false: "disable",
  0: "disable",
};
const CERTIFICATE_REFUSED = /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$/;

/** The ways to connect, in the order in which `psql` tries them. */
function routesTo(address: string): Route[] {
  const url = new URL(address);
  const given = new URLSearchParams(url.search);
  for (const name of TLS_PARAMETERS) url.searchParams.delete(name);
  const setting = (name: string): string | undefined =>
    given.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;

  function file(name: string, usualName: string): Buffer | undefined {
    const usual = join(homedir(), ".postgresql", usualName);
    const path = setting(name) ?? (existsSync(usual) ? usual : undefined);
    try {
      return path ? readFileSync(path) : undefined;
    } catch (error) {
      throw variableError("DATABASE_URL", `its ${name} cannot be read (${errorText(error)}).`);
    }
  }

  const trustsSystem = setting("sslrootcert") === "system";
  const flag = given.get("sslmode") ? null : given.get("ssl");
  const mode = flag ? (MODE_OF_FLAG[flag] ?? flag) : (setting("sslmode") ?? "prefer");
  const plain: Route = { url: url.href, ssl: false };
  if (mode === "disable") return [plain];

  const ca = trustsSystem ? undefined : file("sslrootcert", "root.crt");
  // Anyone can get a certificate from a public CA, so there only the name proves anything.
  const checksName = mode === "verify-full" || trustsSystem || (mode === "verify-ca" && !ca);
  const host = given.get("host") ?? url.hostname.replace(/^\[|\]$/g, "");
  const secure: Route = {
    url: url.href,
    ssl: {
      ca,
      cert: file("sslcert", "postgresql.crt"),
      key: file("sslkey", "postgresql.key"),
      rejectUnauthorized: checksName || ca !== undefined,
      checkServerIdentity: (_, certificate) =>
        checksName ? checkServerIdentity(host, certificate) : undefined,
    },
  };
  if (trustsSystem || ["require", "no-verify", "verify-ca", "verify-full"].includes(mode)) return [secure];
  if (mode === "prefer") return [secure, plain];
  if (mode === "allow") return [plain, secure];
  throw variableError(
    "DATABASE_URL",
    `sslmode cannot be "${mode}". Use disable, allow, prefer, require, verify-ca or verify-full.`,
  );
}

/** The first route on which `connect` works. An outage is no reason to go without TLS, so it ends the search. */
export async function workingRoute(
  address: string,
  connect: (route: Route) => Promise<unknown>,
): Promise<Route> {
  const refusals: unknown[] = [];
  for (const route of routesTo(address)) {
    try {
      await connect(route);
      return route;
    } catch (error) {
      const code = sqlState(error);
      // 28000: no line of pg_hba.conf lets this kind of connection in.
      if (code !== "28000" && code !== "SSL_NOT_SUPPORTED" && !CERTIFICATE_REFUSED.test(code)) throw error;
      refusals.push(error);
    }
  }
  const telling = refusals.find((error) => sqlState(error) !== "SSL_NOT_SUPPORTED");
  if (!telling) {
    throw variableError(
      "DATABASE_URL",
      "its sslmode needs TLS, which the server does not offer. Turn TLS on there, or use sslmode=prefer.",
    );
  }
  if (!CERTIFICATE_REFUSED.test(sqlState(telling))) throw telling;
  throw variableError(
    "DATABASE_URL",
    `Kiki does not trust the server's certificate (${errorText(telling)}). Give its CA's file as sslrootcert, and the host as the certificate names it. With no sslrootcert, sslmode=require encrypts without checking.`,
  );
}
