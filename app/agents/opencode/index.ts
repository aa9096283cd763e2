/** ctxdeck for OpenCode, beside its MCP server. It only translates: every decision is the engine's. */

import { Engine } from "../plugins/engine.ts";
import { type Api, Conversation, type ToolCall, type ToolResult } from "./conversation.ts";
import type { Info, Message, Part } from "./messages.ts";

interface Event {
  type: string;
  properties: { sessionID?: string; info: Info; part: Part };
}

type InSession<T = object> = T & { sessionID: string };

/** OpenCode loads both the user's copy and a project's, and gives them the same client. */
const served = new WeakSet<Api>();

/** `command` is how to run `ctxdeck`. */
export function plugin(command: string[]) {
  return async ({ client, directory }: { client: Api; directory: string }) => {
    if (served.has(client)) return {};
    served.add(client);
    return hooks(new Engine(command, directory), client);
  };
}

function hooks(engine: Engine, api: Api) {
  const conversations = new Map<string, Conversation>();
  // It would otherwise start with the first prompt, too late for that prompt's bootstrap.
  engine.call("attach", {}).catch(() => {});

  async function open(id: string): Promise<Conversation> {
    if (!conversations.has(id)) {
      const parentId = (await api.session.get({ path: { id } })).data?.parentID;
      const parent = parentId ? await open(parentId) : undefined;
      if (!conversations.has(id)) conversations.set(id, new Conversation(engine, api, id, parent));
    }
    return conversations.get(id)!;
  }

  async function follow({ type, properties: { sessionID, info, part } }: Event): Promise<void> {
    const conversation = conversations.get(sessionID ?? part?.sessionID ?? info?.sessionID);
    if (!conversation) return;
    if (type === "message.updated") conversation.messageChanged(info);
    if (type === "message.part.updated") conversation.partChanged(part);
    if (type === "message.removed") conversation.unknown = true;
    if (type === "session.compacted") conversation.compacted = true;
    if (type === "session.idle") await conversation.idle();
  }

  return {
    event: harmless(({ event }: { event: Event }) => follow(event)),
    "chat.message": harmless(async ({ sessionID }: InSession, output: { message: Info; parts: Part[] }) =>
      (await open(sessionID)).prompt({ info: output.message, parts: output.parts }),
    ),
    "experimental.chat.messages.transform": harmless(async (_: object, { messages }: { messages: Message[] }) =>
      (await open(messages[0].info.sessionID)).beforeRequest(messages),
    ),
    "tool.execute.before": harmless(async (call: InSession<ToolCall>, { args }: ToolCall) =>
      (await open(call.sessionID)).beforeTool({ ...call, args }),
    ),
    "tool.execute.after": harmless(async (call: InSession<ToolCall>, result: ToolResult) =>
      (await open(call.sessionID)).afterTool(call, result),
    ),
    dispose: harmless(async () => {
      await Promise.all([...conversations.values()].map(({ session }) => session.end()));
    }),
  };
}

/** An error in a hook would fail the prompt or the tool call. */
function harmless<Given extends unknown[]>(hook: (...given: Given) => Promise<void>) {
  return (...given: Given) => hook(...given).catch(() => {});
}
