// Installs the dependencies unless they match the lock file. It runs before any are there, so it uses none.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {};
}

const installed = packagesIn("node_modules/.package-lock.json");
const isCurrent = Object.entries(packagesIn("package-lock.json")).every(
  ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
);

if (!isCurrent) {
  console.error("Installing Kiki's dependencies…");
  const command = "npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund";
  // Its output goes to stderr, which leaves stdout to the command that follows.
  process.exitCode = spawnSync(command, { shell: true, stdio: ["ignore", 2, 2] }).status ?? 1;
}
