import { execFile } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, inject, it } from "vitest";
import { installation } from "../operations/installation.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { startKiki } from "../sandbox/kiki-process.ts";

const SOURCES = [
  "src",
  "listeners",
  "schedulers",
  "db",
  "docs",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "tsconfig.build.json",
  "slack-manifest.json",
  "kiki.schema.json",
  "LICENSE",
  ".gitignore",
];
const repository = kikiFolder();

async function run(cwd: string, command: string, ...args: string[]) {
  return (await promisify(execFile)(command, args, { cwd })).stdout;
}

// What is installed does not depend on the database, so this runs with the embedded one only.
describe.skipIf(inject("postgresUrl"))("installed outside the checkout", { timeout: 900_000 }, () => {
  beforeAll(async () => {
    for (const path of SOURCES) cpSync(path, join(repository, path), { recursive: true });
    await run(repository, "git", "init");
    await run(repository, "git", "add", ".");
    const settings = ["user.name=Test", "user.email=test@example.test", "commit.gpgsign=false"];
    await run(
      repository,
      "git",
      ...settings.flatMap((setting) => ["-c", setting]),
      "commit",
      "--no-verify",
      "-m",
      "Copy",
    );
    symlinkSync(resolve("node_modules"), join(repository, "node_modules"));
  });

  const packed = async () => join(repository, (await run(repository, "npm", "pack", "--silent")).trim());

  it.for([
    ["npm pack", packed],
    ["a git URL", async () => `git+file://${repository}`],
  ] as const)("from %s, Kiki starts and scans", async ([, source], t) => {
    const { company, options, card } = await installation(t);
    writeFileSync(join(options.cwd, "package.json"), "{}");
    await run(options.cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await source());

    const kiki = await startKiki({ ...options, entry: join(options.cwd, "node_modules/.bin/kiki") });
    t.onTestFinished(() => kiki.kill());
    await card();
    const scan = await kiki.run(["scan", "--company", company.name, "--json"]);
    expect(JSON.parse(scan.stdout)).toMatchObject({ stalls: expect.any(Array), problems: [] });
    // The doctor reads the manifest.
    expect(await kiki.run(["doctor"])).toMatchObject({ code: 0 });
    for (const file of ["kiki.schema.json", "docs/settings.md", "LICENSE"]) {
      expect(existsSync(join(options.cwd, "node_modules/kiki", file)), file).toBe(true);
    }
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    expect(await run(options.cwd, "./node_modules/.bin/kiki", "--version")).toBe(`${version}\n`);
  });
});
