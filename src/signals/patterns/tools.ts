import type { Pattern, ToolUse } from "../findings.ts";
import type { Observation } from "../observation.ts";
import { evidenceIn, isCurrent } from "./poll.ts";

/**
 * Each tool with the addresses that give it away. One that ends in a dot is the first label of a
 * self-hosted address. Other hosts are never reported: they can name a customer or a person.
 */
const catalogue: Record<ToolUse, Record<string, string>> = {
  code: {
    GitHub: "github.com github.",
    GitLab: "gitlab.com gitlab.",
    Bitbucket: "bitbucket.org bitbucket.",
    "Azure DevOps": "dev.azure.com",
    Codeberg: "codeberg.org",
    Gitea: "gitea.",
    Gerrit: "gerrit.",
  },
  issues: {
    Linear: "linear.app",
    Jira: "atlassian.net jira.",
    Asana: "asana.com",
    Trello: "trello.com",
    ClickUp: "clickup.com",
    Shortcut: "shortcut.com",
    Basecamp: "basecamp.com",
    YouTrack: "youtrack.cloud youtrack.",
    Monday: "monday.com",
  },
  docs: {
    Notion: "notion.so notion.site notion.com",
    Confluence: "atlassian.net/wiki confluence.",
    "Google Docs": "docs.google.com",
    "Google Sheets": "docs.google.com/spreadsheets",
    "Google Slides": "docs.google.com/presentation",
    "Google Drive": "drive.google.com",
    SharePoint: "sharepoint.com",
    Dropbox: "dropbox.com",
    Coda: "coda.io",
    Airtable: "airtable.com",
  },
  design: { Figma: "figma.com", Miro: "miro.com", Excalidraw: "excalidraw.com", Canva: "canva.com" },
  builds: { CircleCI: "circleci.com", Buildkite: "buildkite.com", Jenkins: "jenkins.", "Argo CD": "argocd." },
  hosting: {
    AWS: "console.aws.amazon.com",
    "Google Cloud": "console.cloud.google.com",
    Azure: "portal.azure.com",
    Vercel: "vercel.com vercel.app",
    Netlify: "netlify.com netlify.app",
    Cloudflare: "dash.cloudflare.com",
    Heroku: "heroku.com",
    Supabase: "supabase.com",
  },
  monitoring: {
    Sentry: "sentry.io sentry.",
    Datadog: "datadoghq.com datadoghq.eu",
    Grafana: "grafana.net grafana.",
    Kibana: "kibana.",
    "New Relic": "newrelic.com",
    Honeycomb: "honeycomb.io",
  },
  incidents: { PagerDuty: "pagerduty.com", Opsgenie: "opsgenie.com", Statuspage: "statuspage.io" },
  analytics: {
    Amplitude: "amplitude.com",
    Mixpanel: "mixpanel.com",
    PostHog: "posthog.com",
    Looker: "looker.com",
    Metabase: "metabaseapp.com metabase.",
  },
  customers: {
    Zendesk: "zendesk.com",
    Intercom: "intercom.com",
    HubSpot: "hubspot.com",
    Salesforce: "salesforce.com force.com",
    Stripe: "dashboard.stripe.com",
  },
  meetings: {
    Zoom: "zoom.us",
    "Google Meet": "meet.google.com",
    "Microsoft Teams": "teams.microsoft.com",
    Loom: "loom.com",
  },
};

const knownTools = Object.entries(catalogue).flatMap(([use, tools]) =>
  Object.entries(tools).map(([name, addresses]) => ({ name, use: use as ToolUse, addresses })),
);

const toolAt = new Map(
  knownTools.flatMap(({ name, addresses }) => addresses.split(" ").map((address) => [address, name])),
);
const link = /https?:\/\/([\w.-]{1,253})(?::\d+)?(\/\w+)?/g;

function toolOf(host: string, folder = ""): string | undefined {
  const labels = host.split(".");
  for (let from = 0; from < labels.length - 1; from++) {
    const domain = labels.slice(from).join(".");
    const tool = toolAt.get(domain + folder) ?? toolAt.get(domain);
    if (tool) return tool;
  }
  return labels.length > 2 ? toolAt.get(`${labels[0]}.`) : undefined;
}

export function linkedTools(markup: string): string[] | undefined {
  if (!markup.includes("://")) return undefined;
  const tools = new Set<string>();
  for (let found = link.exec(markup); found; found = link.exec(markup)) {
    const tool = toolOf(found[1]?.toLowerCase() ?? "", found[2]);
    if (tool) tools.add(tool);
  }
  return tools.size > 0 ? [...tools] : undefined;
}

export function tools(messages: readonly Observation[], newest: number): Pattern | undefined {
  const linking = new Map<string, Observation[]>(knownTools.map(({ name }) => [name, []]));
  for (const message of messages) for (const tool of message.tools ?? []) linking.get(tool)?.push(message);
  const value = knownTools
    .flatMap(({ name, use }) => {
      const evidence = evidenceIn(linking.get(name) ?? []);
      return evidence && isCurrent(evidence, newest) ? [{ name, use, support: evidence.support }] : [];
    })
    .sort((a, b) => b.support.people - a.support.people || b.support.messages - a.support.messages)
    .slice(0, 10);
  const evidence = evidenceIn(new Set(value.flatMap(({ name }) => linking.get(name) ?? [])));
  return evidence && { kind: "tools", value, ...evidence };
}
