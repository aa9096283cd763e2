/** One of OpenCode's sessions: what it reports, and what the engine's answers change in it. */

import { resolve } from "node:path";
import type { Engine } from "../plugins/engine.ts";
import { type AgentAnswer, type Prunes, Session } from "../plugins/session.ts";
import { addedPart, held, type Info, type Message, type Part, pruned, sinceSummary, turnsOf, typedText, useOf } from "./messages.ts";

export interface Api {
  session: {
    get(options: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>;
    messages(options: { path: { id: string } }): Promise<{ data?: Message[] }>;
  };
  tui: { showToast(options: { body: { message: string; variant: string } }): Promise<unknown> };
}

export interface ToolCall {
  tool: string;
  callID: string;
  args: Record<string, unknown>;
}

/** An MCP tool's result has `content`, and any other's has `output`. */
export interface ToolResult {
  output?: string;
  content?: { type: string; text?: string }[];
  attachments?: unknown[];
}

const OUR_TOOLS = "ctxdeck_";

export class Conversation {
  readonly session: Session;
  /** The history is not the one that the engine last heard of. */
  unknown = true;
  compacted = false;
  lastText = "";
  private model: string | undefined;
  private resumed = true;
  private prompted = false;
  private prunes: Prunes = new Map();
  /** What followed a compaction, by the message that it is added to in each request. */
  private readonly recovered = new Map<string, string>();
  private readonly callStarts = new Map<string, number>();
  private readonly reported = new Set<string>();

  constructor(
    engine: Engine,
    private readonly api: Api,
    private readonly id: string,
    private readonly parent?: Conversation,
  ) {
    this.session = new Session(engine, parent ? `${parent.session.id}/${id}` : id, {
      client: "opencode",
      launchDir: engine.cwd,
      parent: parent?.session.id,
      model: () => this.model,
      show: (message, variant) => void api.tui.showToast({ body: { message, variant } }).catch(() => {}),
    });
  }

  async prompt(message: Message): Promise<void> {
    this.model = message.info.model?.modelID;
    this.prompted = true;
    if (this.unknown || this.compacted) await this.reopen();
    const text = typedText(message.parts);
    const added = textOf(await this.session.report("prompt", { text, typed: !this.parent }));
    if (added) message.parts.push(addedPart(message, added));
  }

  /** Changes `messages` in place. */
  async beforeRequest(messages: Message[]): Promise<void> {
    const last = messages.findLast(({ info }) => info.role === "user");
    if (this.compacted && last) {
      this.compacted = false;
      const details = { text: this.lastText, holding: held(messages) };
      this.recovered.set(last.info.id, textOf(await this.session.report("compacted", details)));
    }
    // Only at a prompt, so that requests do not change in the middle of a turn.
    if (this.prompted) await this.plan(messages);
    const sent = pruned(messages, this.prunes).map((message) => {
      const text = this.recovered.get(message.info.id);
      return text ? { ...message, parts: [...message.parts, addedPart(message, text)] } : message;
    });
    messages.splice(0, messages.length, ...sent);
  }

  /** The MCP server cannot tell which session calls it, so the engine is told beforehand. */
  async beforeTool({ tool, callID, args }: ToolCall): Promise<void> {
    this.callStarts.set(callID, Date.now());
    if (tool.startsWith(OUR_TOOLS)) await this.session.report("before_tool", { use: { id: "", tool, arguments: args } });
  }

  async afterTool({ tool, callID, args }: ToolCall, result: ToolResult): Promise<void> {
    const output = result.output ?? result.content?.map((block) => block.text ?? "").join("\n") ?? "";
    const answer = await this.session.report("tool", {
      // Some providers number their calls from zero in every response, so their ids are not passed on.
      use: { id: "", tool, arguments: args, output },
      cwd: resolve(this.session.engine.cwd, typeof args?.workdir === "string" ? args.workdir : ""),
      rewritable: result.output !== undefined,
      duration_ms: Math.max(0, Date.now() - (this.callStarts.get(callID) ?? Date.now())),
    });
    const text = textOf(answer);
    if (result.output !== undefined) result.output = (answer?.output ?? output) + (text && `\n\n${text}`);
    else if (text) result.content?.push({ type: "text", text });
  }

  /** No hook runs after a tool that has failed. */
  partChanged(part: Part): void {
    if (part.type === "text" && !part.synthetic) this.lastText = part.text ?? "";
    if (part.state?.status === "error" && this.isNew(part.id)) {
      void this.session.report("tool", { use: { ...useOf(part), id: "" }, can_inject: false });
    }
  }

  messageChanged({ id, time, tokens }: Info): void {
    if (!tokens || !time.completed || !this.isNew(id)) return;
    const { input, output, reasoning, cache } = tokens;
    const usage = { input, output: output + reasoning, cache_read: cache.read, cache_write: cache.write };
    void this.session.report("usage", { usage });
  }

  async idle(): Promise<void> {
    const text = this.compacted ? "" : this.lastText;
    this.callStarts.clear();
    await this.session.report(this.parent ? "end" : "turn_end", { text });
  }

  private isNew(id: string): boolean {
    return !this.reported.has(id) && Boolean(this.reported.add(id));
  }

  private async reopen(): Promise<void> {
    const history = await this.session.briefly(this.api.session.messages({ path: { id: this.id } }));
    const holding = history?.data && held(sinceSummary(history.data));
    const [event, text] = this.compacted ? ["compacted", this.lastText] : ["start", ""];
    this.unknown = this.compacted = false;
    this.recovered.clear();
    await this.session.report(event, { holding, text, can_inject: false });
  }

  private async plan(messages: Message[]): Promise<void> {
    const { resumed } = this;
    this.prompted = this.resumed = false;
    // The prompt that has just come is no turn yet.
    const turns = turnsOf(pruned(messages, this.prunes)).slice(0, -1);
    if (turns.length > 1) {
      for (const [id, output] of (await this.session.briefly(this.session.plan(turns, resumed))) ?? []) {
        this.prunes.set(id, output);
      }
    }
  }
}

function textOf(answer: AgentAnswer | undefined): string {
  return answer?.injections.map((injection) => injection.text).join("\n") ?? "";
}
