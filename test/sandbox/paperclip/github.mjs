// Loaded into Paperclip, which asks GitHub about pull requests. Each is answered from a file that a test wrote.
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const { fetch } = globalThis;

globalThis.fetch = async (input, init) => {
  const [, path] = /^https:\/\/api\.github\.com\/(.*)/.exec(input.url ?? input) ?? [];
  if (path === undefined) return fetch(input, init);
  return readFile(join(tmpdir(), `github-${path.replace(/\W/g, "-")}`), "utf8").then(
    (pullRequest) => Response.json(JSON.parse(pullRequest)),
    () => Response.json({ message: "Not Found" }, { status: 404 }),
  );
};
