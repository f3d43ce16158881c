import type { Dispatcher } from "undici";
import { parseEnvironment, readVariables } from "./environment.ts";

let proxy: Dispatcher | undefined;

/** Sends every `fetch` of this process through the proxy that the environment or `.env` names, if any. */
export async function useProxy(): Promise<void> {
  const { HTTP_PROXY, HTTPS_PROXY, NO_PROXY } = readVariables();
  if (!HTTP_PROXY && !HTTPS_PROXY) return;
  const env = parseEnvironment({ HTTP_PROXY, HTTPS_PROXY });
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import("undici");
  proxy = new EnvHttpProxyAgent({
    httpProxy: env.HTTP_PROXY,
    httpsProxy: env.HTTPS_PROXY,
    noProxy: NO_PROXY,
  });
  setGlobalDispatcher(proxy);
}

/** For the socket to Slack, which does not go through `fetch`. */
export function proxyInUse(): Dispatcher | undefined {
  return proxy;
}
