import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { kikiFolder } from "./kiki-folder.ts";

/** The paths of a certificate and its key. */
export type Certificate = { cert: string; key: string };

/** With no issuer it is a CA. `names` are written as in `DNS:localhost`. */
export function makeCertificate(subject: string, issuer?: Certificate, names?: string): Certificate {
  const folder = kikiFolder();
  const made = { cert: join(folder, "cert.pem"), key: join(folder, "key.pem") };
  const args = [
    "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" "),
    ["-subj", `/CN=${subject}`, "-out", made.cert, "-keyout", made.key],
    issuer ? ["-CA", issuer.cert, "-CAkey", issuer.key, "-addext", "basicConstraints=CA:FALSE"] : [],
    names ? ["-addext", `subjectAltName=${names}`] : [],
  ];
  execFileSync("openssl", args.flat(), { stdio: "pipe" });
  return made;
}
