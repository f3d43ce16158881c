import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { pino } from "pino";
import { afterAll, expect, it } from "vitest";
import { SlackApi } from "../../src/slack/api.ts";
import { download } from "../../src/slack/files.ts";

async function serve(answer: RequestListener) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterAll(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const seenElsewhere: unknown[] = [];
const elsewhere = await serve((request, response) => {
  seenElsewhere.push(request.url);
  response.end("plan");
});
const slack: string = await serve(({ url, headers }, response) => {
  const html = { "content-type": "text/html" };
  if (headers.authorization !== "Bearer xoxb-test" || url === "/sign-in")
    response.writeHead(200, html).end("<h1>Sign in</h1>");
  else if (url === "/page") response.writeHead(200, html).end("<hr>");
  else if (url === "/moved") response.writeHead(302, { location: `${slack}/log` }).end();
  else if (url === "/moved-away") response.writeHead(302, { location: `${elsewhere}/log` }).end();
  else if (url === "/broken") response.writeHead(500).end();
  else response.end(url === "/endless" ? Buffer.alloc(2 ** 21) : "line");
});
const api = new SlackApi({ token: "xoxb-test", apiUrl: `${slack}/api/`, log: pino({ enabled: false }) });

it.each([
  ["a file", `${slack}/log`, "line"],
  ["a file that is a web page", `${slack}/page`, "<hr>"],
  ["a file that has moved within Slack", `${slack}/moved`, "line"],
  ["a sign-in page", `${slack}/sign-in`, "is closed to Kiki"],
  ["a file that is larger than it says", `${slack}/endless`, "is larger than 1 MB"],
  ["a failure", `${slack}/broken`, "could not be downloaded"],
  ["an address on another host", `${elsewhere}/log`, "is kept outside Slack"],
  ["a redirect to another host", `${slack}/moved-away`, "is closed to Kiki"],
])("downloads %s, or says why not, and asks no other host", async (_, url_private, expected) => {
  const file = await download(api, { id: "F1", name: "log", size: 4, url_private }, 2 ** 20);
  expect("why" in file ? file.why : file.bytes.toString()).toContain(expected);
  expect(seenElsewhere).toEqual([]);
});

it("gives up on a file whose body never ends, even if the time-out of fetch does not end it", async () => {
  const hasty = new SlackApi({
    token: "xoxb-test",
    apiUrl: slack,
    log: pino({ enabled: false }),
    timeout: 10,
  });
  hasty.fetchFile = async () => new Response(new ReadableStream());
  const file = await download(hasty, { id: "F1", name: "log", url_private: `${slack}/log` }, 2 ** 20);
  expect(file).toEqual({ name: "log", why: "could not be downloaded" });
});
