import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { describe, expect, inject, it } from "vitest";
import { installation } from "../operations/installation.ts";
import { eventually } from "../sandbox/eventually.ts";
import { kikiFolder } from "../sandbox/kiki-folder.ts";
import { runKiki, startKiki } from "../sandbox/kiki-process.ts";
import { freePort } from "../sandbox/paperclip/free-port.ts";
import { shownText } from "../sandbox/slack/index.ts";
import { startGate, startTunnel } from "./network.ts";

const paperclip = inject("paperclip");

describe.concurrent("beside a deployed Paperclip", () => {
  it("names the cause when Paperclip does not allow the host name", async (t) => {
    const { options, slack } = await installation(t);
    const proxy = await startTunnel({ "paperclip:3100": new URL(paperclip.url).port });
    t.onTestFinished(proxy.stop);
    const env = {
      ...slack.env,
      PAPERCLIP_URL: "http://paperclip:3100",
      http_proxy: proxy.host,
      no_proxy: "127.0.0.1",
    };

    for (const command of ["doctor", "scan", "init", "start"]) {
      const { code, stdout, stderr } = await runKiki([command], { ...options, env });
      expect([command, code, stdout + stderr]).toEqual([
        command,
        1,
        expect.stringContaining("Add paperclip to PAPERCLIP_ALLOWED_HOSTNAMES"),
      ]);
      expect(stdout + stderr).not.toContain("PAPERCLIP_API_KEY");
    }
    expect(new Set(proxy.tunnels.map(({ to }) => to))).toEqual(new Set(["paperclip:3100"]));
  });

  it("runs on printed variables alone, through a proxy, a gate and a path prefix", async (t) => {
    const { company, slack, lead, channel, po, card, options } = await installation(t);
    const gate = await startGate(paperclip.url);
    const slackAt = new URL(slack.env.SLACK_API_URL);
    const proxy = await startTunnel({ "gate.test:443": gate.port, [slackAt.host]: slackAt.port });
    t.onTestFinished(() => void [gate.stop(), proxy.stop()]);
    const proxyUrl = `http://kiki:hunter2@${proxy.host}`;
    const network = { HTTPS_PROXY: proxyUrl, HTTP_PROXY: proxyUrl, NODE_EXTRA_CA_CERTS: gate.caFile };

    const cwd = kikiFolder();
    const choices = [
      "--company",
      company.name,
      "--channel",
      channel.name,
      "--leads",
      lead.id,
      "--po",
      po.name,
    ];
    const init = (PAPERCLIP_HEADERS?: string) =>
      runKiki(["init", "--print-env", ...choices], {
        cwd,
        env: { ...slack.env, ...network, PAPERCLIP_URL: gate.url, PAPERCLIP_HEADERS },
      });
    expect((await init()).stderr).toMatch(/PAPERCLIP_HEADERS: something in front of .* \(401\)/);
    const printed = await init(JSON.stringify({ "X-Gate-Token": gate.token }));
    expect(printed.stdout, printed.stderr).toMatch(/^(?:[A-Z_]+=.+\n)+$/);
    expect(readdirSync(cwd)).toEqual([]);

    const KIKI_HEALTH_PORT = String(await freePort());
    const env = { ...parse(printed.stdout), ...network, KIKI_HEALTH_PORT, KIKI_LOG_LEVEL: "debug" };
    const doctor = await runKiki(["doctor"], { cwd, env });
    expect([doctor.code, doctor.stdout.match(/^(?:warn|FAIL).*/gm)]).toEqual([0, null]);
    expect(doctor.stdout).toContain("KIKI_SETTINGS is valid");

    proxy.tunnels.length = 0;
    const kiki = await startKiki({ ...options, cwd, env });
    t.onTestFinished(() => kiki.kill());
    expect(JSON.stringify((await card()).blocks)).toContain(`${gate.url}/${company.issuePrefix}/issues/`);
    await lead.command("/kiki help", channel);
    const toSlack = proxy.tunnels
      .filter(({ to }) => to === slackAt.host)
      .map(({ sent }) => sent)
      .join();
    expect(toSlack).toMatch(/POST \/api\/chat\.postMessage/);
    expect(toSlack).toMatch(/upgrade: websocket/i);
    expect(toSlack).not.toContain(gate.token);
    expect(new Set(proxy.tunnels.map(({ login }) => login))).toEqual(
      new Set([`Basic ${btoa("kiki:hunter2")}`]),
    );

    const { token } = gate;
    gate.token = "a-new-one";
    const health = (path: string) => fetch(`http://127.0.0.1:${KIKI_HEALTH_PORT}${path}`);
    await eventually(async () => (await (await health("/healthz")).text()).includes("[hidden] is unknown"));
    expect([(await health("/healthz")).status, (await health("/livez")).status]).toEqual([503, 200]);
    expect(await kiki.stop()).toBe(0);
    expect(kiki.stderr).not.toMatch(new RegExp(`${token}|hunter2`));
    expect(slack.refusals).toEqual([]);
  });

  it("takes the proxy from .env", async (t) => {
    const proxy = await startTunnel({});
    t.onTestFinished(proxy.stop);
    const cwd = kikiFolder();
    writeFileSync(join(cwd, ".env"), `HTTP_PROXY=${proxy.host}\nPAPERCLIP_URL=${paperclip.url}\n`);
    expect((await runKiki(["scan"], { cwd })).stderr).toContain("Proxy response (403)");
  });

  it("warns of a database that would end with its container", async (t) => {
    const { options, lead } = await installation(t);
    t.skip(statSync(options.cwd).dev !== statSync("/").dev, "the temporary folder is on a disk of its own");
    const inContainer = { cwd: options.cwd, env: { ...options.env, container: "oci" } };
    expect((await runKiki(["doctor"], inContainer)).stdout).toMatch(/^warn +Volume: .*Mount a volume/m);

    const kiki = await startKiki(inContainer);
    t.onTestFinished(() => kiki.kill());
    expect(kiki.stderr).toContain("not on a volume");
    await eventually(() => lead.dms().some((dm) => shownText(dm).includes("will lose its data")));
  });
});
