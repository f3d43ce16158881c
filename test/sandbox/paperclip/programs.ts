import { join } from "node:path";
import { installProgram } from "./install.ts";

export type Login = "key" | "subscription" | "none";

/** `url` is the fake model's, and `modules` is Paperclip's own `node_modules`. */
type Place = { url: string; home: string; login: Login; modules: string };

/** An `adapterConfig`, and the files that go into the program's home. */
type Setup = { model: string; command: string; env: Record<string, string>; files?: Record<string, string> };

const KEY = "made-up-key";
const platform = `${process.platform}-${process.arch}`;

/** These three do not come with Paperclip, and only the recorder installs them. */
export const OTHER_PACKAGES = {
  gemini: "@google/gemini-cli@0.72.0",
  opencode: "opencode-ai@1.19.5",
  pi: "@earendil-works/pi-coding-agent@1.11.0",
};

/** How each program is pointed at a fake model, with its other traffic and its own retries off. */
export const PROGRAMS = {
  claude: ({ url, home, login, modules }) => ({
    model: "claude-sonnet-4-5",
    command: join(modules, `@anthropic-ai/claude-agent-sdk-${platform}/claude`),
    env: {
      ANTHROPIC_BASE_URL: url,
      ...(login === "key" && { ANTHROPIC_API_KEY: KEY }),
      ...(login === "subscription" && { CLAUDE_CODE_OAUTH_TOKEN: KEY }),
      CLAUDE_CONFIG_DIR: join(home, ".claude"),
      CLAUDE_CODE_MAX_RETRIES: "0",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      // Without it, the program will not run unattended as root, which a container's user often is.
      IS_SANDBOX: "1",
    },
  }),

  codex: ({ url, home, login, modules }) => ({
    model: "gpt-5.5",
    command: join(modules, ".bin/codex"),
    env: {
      CODEX_HOME: join(home, ".codex"),
      ...(login !== "none" && { OPENAI_API_KEY: KEY }),
      // In any other mode its shell cannot call Paperclip.
      INITIAL_AGENT_MODE: "agent-full-access",
    },
    files: {
      ...(login !== "none" && { ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: KEY }) }),
      ".codex/config.toml": `
        model_provider = "fake"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = { plugins = false, apps = false }

        [model_providers.fake]
        name = "Fake"
        base_url = "${url}/v1"
        wire_api = "responses"
        requires_openai_auth = true
        request_max_retries = 0
        stream_max_retries = 0`,
    },
  }),

  gemini: async ({ url, login }) => ({
    model: "auto",
    command: join(await installProgram(OTHER_PACKAGES.gemini), ".bin/gemini"),
    env: {
      GEMINI_MODEL: "gemini-2.5-pro",
      GOOGLE_GEMINI_BASE_URL: url,
      ...(login !== "none" && { GEMINI_API_KEY: KEY }),
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
    files: {
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      }),
    },
  }),

  opencode: async ({ url, login }) => ({
    model: "anthropic/claude-sonnet-4-5",
    command: join(await installProgram(OTHER_PACKAGES.opencode), `opencode-${platform}/bin/opencode`),
    env: {
      ...(login !== "none" && { ANTHROPIC_API_KEY: KEY }),
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        share: "disabled",
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      npm_config_offline: "true",
    },
  }),

  pi: async ({ url, login }) => ({
    model: "anthropic/claude-haiku-4-5",
    command: join(await installProgram(OTHER_PACKAGES.pi), ".bin/pi"),
    env: { ...(login !== "none" && { ANTHROPIC_API_KEY: KEY }), PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    files: {
      ".pi/agent/models.json": JSON.stringify({ providers: { anthropic: { baseUrl: url } } }),
      ".pi/agent/settings.json": JSON.stringify({ retry: { enabled: false, provider: { maxRetries: 0 } } }),
    },
  }),
} satisfies Record<string, (place: Place) => Setup | Promise<Setup>>;

export type Program = keyof typeof PROGRAMS;
