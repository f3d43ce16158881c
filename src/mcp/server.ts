import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { addProfileTools } from "./profile-tools.ts";
import { addSignalTools } from "./signal-tools.ts";
import { addStallTool } from "./stall-tool.ts";
import { UNTRUSTED } from "./tool.ts";
import { addWaitingTool } from "./waiting-tool.ts";

export async function serveMcp(version: string): Promise<void> {
  const instructions = `Read-only access to what Kiki knows of a team's Slack and of its agents in Paperclip. ${UNTRUSTED}`;
  const server = new McpServer({ name: "kiki", version }, { instructions });
  addSignalTools(server);
  addProfileTools(server);
  addStallTool(server);
  addWaitingTool(server);
  await server.connect(new StdioServerTransport());
}
