/** ctxdeck for pi. It only translates: every decision is the engine's. */

import { basename } from "node:path";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Engine } from "../plugins/engine.ts";
import { type AgentAnswer, type Injection, type Prunes, Session } from "../plugins/session.ts";
import { registerCommands } from "./commands.ts";
import { held, MESSAGE_TYPE, type Message, pruned, textOf, turnsOf } from "./messages.ts";
import { Tools } from "./tools.ts";

type Shown = Omit<Injection, "text">;

/** `command` is how to run `ctxdeck`. */
export function extension(command: string[]) {
  return (pi: ExtensionAPI) => new Adapter(pi, command).listen();
}

export default extension(["ctxdeck"]);

class Adapter {
  private session: Session | undefined;
  private tools: Tools | undefined;
  private prunes: Prunes = new Map();
  /** Takes effect at a prompt, so that requests do not change in the middle of a turn. */
  private planned: Prunes = new Map();
  private resumed = true;
  private typed = "";
  private lastReply = "";
  private readonly callStarts = new Map<string, number>();

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly command: string[],
  ) {}

  listen(): void {
    const { pi } = this;
    registerCommands(pi, () => this.session);
    pi.registerMessageRenderer<Shown>(MESSAGE_TYPE, ({ content, details }, { expanded, outputPad }, theme) => {
      const body = expanded && !details?.private ? `\n${textOf(content).replace(/[^\P{Cc}\n\t]/gu, "")}` : "";
      return new Text(theme.fg("muted", details?.label ?? "") + body, outputPad, 0);
    });

    pi.on("session_start", async (event, ctx) => {
      const session = (this.session = openSession(new Engine(this.command, ctx.cwd), ctx));
      const parent = event.reason === "fork" ? event.previousSessionFile : undefined;
      const fork_of = parent && basename(parent, ".jsonl").split("_").pop();
      if (ctx.hasUI) announceIndex(session).catch(() => {});
      this.tools = new Tools(pi, session);
      await Promise.all([this.tools.ensure(), this.reopen(ctx, { fork_of })]);
    });
    pi.on("session_tree", (_event, ctx) => this.reopen(ctx));
    pi.on("session_shutdown", () => this.session?.end());
    pi.on("input", ({ text, source, streamingBehavior }) => {
      this.typed = source === "extension" ? "" : text;
      // What is typed during a run starts no run of its own.
      if (streamingBehavior && this.typed) void this.session?.report("prompt", { text, can_inject: false });
    });

    pi.on("before_agent_start", async (event, ctx) => {
      const { session } = this;
      const { systemPromptOptions } = event;
      if (!session) return;
      session.loaded = (systemPromptOptions.contextFiles ?? []).map((file) => file.path);
      const text = event.messageType === "custom" ? textOf(event.message.content) : event.prompt;
      const [answer] = await Promise.all([
        // A skill or a template expands into words that are not the user's own.
        session.report("prompt", { text, typed: text === this.typed }),
        this.tools?.ensure(),
        session.briefly(this.plan(session, ctx)),
      ]);
      this.prunes = new Map(this.planned);
      if (this.tools?.guidance) systemPromptOptions.sections.ctxdeck = this.tools.guidance;
      const content = answer?.injections.map((injection) => injection.text).join("\n");
      return content ? { message: { customType: MESSAGE_TYPE, content, display: false } } : undefined;
    });
    pi.on("context", ({ messages }) => (this.prunes.size ? { messages: pruned(messages, this.prunes) } : undefined));

    pi.on("tool_execution_start", (event) => void this.callStarts.set(event.toolCallId, Date.now()));
    pi.on("tool_result", async (event) => {
      const { toolCallId: id, content, structuredContent } = event;
      const answer = await this.session?.report("tool", {
        use: { id, tool: event.toolName, arguments: event.input, output: textOf(content), failed: event.isError },
        // A script that made the call may parse the output.
        rewritable: !event.parentToolCallId && content.every((block) => block.type === "text"),
        duration_ms: Math.max(0, Date.now() - (this.callStarts.get(id) ?? Date.now())),
      });
      this.inject(answer);
      return answer?.output ? { content: [{ type: "text", text: answer.output }], structuredContent } : undefined;
    });

    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant") return;
      const { input, output, cacheRead, cacheWrite } = message.usage;
      this.lastReply = textOf(message.content);
      void this.session?.report("usage", { usage: { input, output, cache_read: cacheRead, cache_write: cacheWrite } });
    });
    pi.on("agent_settled", async () => {
      this.callStarts.clear();
      await this.session?.report("turn_end", { text: this.lastReply });
    });
    pi.on("session_compact", async ({ compactionEntry }, ctx) => {
      const details = { text: compactionEntry.summary, holding: held(conversation(ctx)) };
      this.inject(await this.session?.report("compacted", details));
    });
  }

  /** The conversation is not the one that the engine last heard of. */
  private async reopen(ctx: ExtensionContext, details: object = {}): Promise<void> {
    this.prunes = new Map();
    this.planned = new Map();
    this.resumed = true;
    await this.session?.report("start", { ...details, holding: held(conversation(ctx)), can_inject: false });
  }

  private async plan(session: Session, ctx: ExtensionContext): Promise<void> {
    const { planned, resumed } = this;
    const turns = turnsOf(pruned(conversation(ctx), planned));
    for (const [id, output] of turns.length > 1 ? await session.plan(turns, resumed) : []) planned.set(id, output);
    this.resumed = false;
  }

  private inject(answer: AgentAnswer | undefined): void {
    for (const { text: content, ...details } of answer?.injections ?? []) {
      const message = { customType: MESSAGE_TYPE, content, display: Boolean(details.label), details };
      this.pi.sendMessage<Shown>(message, { deliverAs: "steer" });
    }
  }
}

function openSession(engine: Engine, ctx: ExtensionContext): Session {
  return new Session(engine, ctx.sessionManager.getSessionId(), {
    client: "pi",
    model: () => ctx.model?.id,
    show: (text, level) => (ctx.hasUI ? ctx.ui.notify(text, level) : console.error(text)),
  });
}

function conversation(ctx: ExtensionContext): Message[] {
  return ctx.sessionManager.buildSessionProjection().messages;
}

async function announceIndex(session: Session): Promise<void> {
  const since = Date.now() / 1000;
  for (const wait of [false, true]) {
    type Notice = { pending: boolean; warning: boolean };
    const { text, data } = await session.engine.call<Notice>("index_notice", { since, wait }, session.signal);
    session.tell(text, data.warning ? "warning" : "info");
    if (!data.pending) return;
  }
}
