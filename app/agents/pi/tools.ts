/** The engine's tools as pi's own, and the guidance that goes with them. */

import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Session } from "../plugins/session.ts";

interface Offer {
  tool_set: string;
  tools: { name: string; description: string; inputSchema: ToolDefinition["parameters"] }[];
  guidance: string;
}

const STATE = (process.env.CTXDECK_HOME?.trim() || "~/.ctxdeck").replace(/^~(?=\/|$)/, homedir());
/** The last offer seen. An engine may take longer to start than we may keep pi waiting. */
const SNAPSHOT = join(STATE, "setup", "tools.json");

export class Tools {
  private offer: Offer | undefined;
  private fetching: Promise<void> | undefined;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly session: Session,
  ) {}

  /** Only while the search that it describes is selected. */
  get guidance(): string {
    return this.pi.getActiveTools().includes("context_search") ? (this.offer?.guidance ?? "") : "";
  }

  /** Asks the engine once. After a failure, the next call asks again. */
  async ensure(): Promise<void> {
    this.fetching ??= this.fetch().catch(() => (this.fetching = undefined));
    await this.session.briefly(this.fetching);
    try {
      if (!this.offer) this.register(JSON.parse(readFileSync(SNAPSHOT, "utf8")));
    } catch {
      // Without a snapshot, the tools appear when the engine answers.
    }
  }

  private async fetch(): Promise<void> {
    const { engine, signal } = this.session;
    const [{ data }, { text: guidance }] = await Promise.all([
      engine.call<Offer>("agent_tools", {}, signal),
      engine.call("guidance", {}, signal),
    ]);
    this.register({ tool_set: data.tool_set, tools: data.tools, guidance });
    await writeFile(SNAPSHOT, JSON.stringify(this.offer)).catch(() => {});
  }

  private register(offer: Offer): void {
    const withdrawn = new Set(this.offer?.tools.map((tool) => tool.name));
    for (const { name, description, inputSchema: parameters } of offer.tools) {
      const execute: ToolDefinition["execute"] = async (call_id, params, signal) => {
        const body = { ...(params as object), origin: { call_id } };
        const { text } = await this.session.call(name, body, signal);
        return { content: [{ type: "text", text }], details: undefined };
      };
      this.pi.registerTool({ name, label: name, description, parameters, execute });
      withdrawn.delete(name);
    }
    if (withdrawn.size) this.pi.setActiveTools(this.pi.getActiveTools().filter((name) => !withdrawn.has(name)));
    this.offer = offer;
  }
}
