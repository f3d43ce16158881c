import type { TimeOfDay } from "../base/time.ts";
import type { NoticePolicy, RequestSettings } from "./notice-settings.ts";
import type { ReaperPolicy } from "./reaper-settings.ts";
import type { MaintenanceSettings, ProposalSettings, SignalSettings, SpendSettings } from "./settings.ts";

export interface Named {
  id: string;
  name: string;
}

export type MaintenanceEntry = Omit<MaintenanceSettings, "project" | "agent"> & {
  project: Named;
  agent: Named;
};

export interface ProjectEntry extends Named {
  /** Absent where it uses the company's. */
  channelId?: string;
}

/** A company's settings with every name looked up in Paperclip and Slack. Durations are milliseconds. */
export interface Company extends Named {
  /** As kiki.yaml has it, which after a rename in Paperclip is no longer its name. */
  nameInSettings: string;
  /** Where Kiki serves several, a message that could be about any of them says which. */
  isOnlyOne: boolean;
  issuePrefix: string;
  channelId: string;
  /** Only those that the settings name. */
  projects: ProjectEntry[];
  timezone: string;
  quietHours?: { from: TimeOfDay; to: TimeOfDay };
  digest: TimeOfDay | false;
  notices: NoticePolicy;
  requests: RequestSettings;
  reaper: ReaperPolicy;
  spend: SpendSettings;
  proposals: Omit<ProposalSettings, "from"> & { fromAgentIds: string[] };
  maintenance: MaintenanceEntry[];
  /** Without `channelIds`, Kiki learns from the public channels that it was invited to. */
  signals: (Omit<SignalSettings, "channels" | "reader"> & { channelIds?: string[]; reader?: Named }) | false;
  directives: { externalAgentIds: string[] };
}
