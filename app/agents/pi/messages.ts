/** Between pi's messages and the engine's view of a conversation. */

import type { ContextEvent } from "@earendil-works/pi-coding-agent";
import type { Prunes, ToolUse } from "../plugins/session.ts";

export type Message = ContextEvent["messages"][number];

export const MESSAGE_TYPE = "ctxdeck";

export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** All that we injected and the model can still see. */
export function held(messages: Message[]): string {
  return messages
    .flatMap((message) =>
      message.role === "custom" && message.customType === MESSAGE_TYPE ? [textOf(message.content)] : [],
    )
    .join("\n");
}

/** Some providers number their calls from zero in every response. */
function callKey(responseTime: number, id: string): string {
  return `${id}@${responseTime}`;
}

export function turnsOf(messages: Message[]) {
  const turns: { calls: ToolUse[]; other_chars: number }[] = [];
  const argumentsById = new Map<string, object>();
  let responseTime = 0;
  let settled = true;
  for (const message of messages) {
    // What the user says while the agent works belongs to the running turn.
    if (!turns.length || (message.role === "user" && settled)) turns.push({ calls: [], other_chars: 0 });
    const turn = turns[turns.length - 1];
    if (message.role === "toolResult") {
      turn.calls.push({
        id: callKey(responseTime, message.toolCallId),
        tool: message.toolName,
        arguments: argumentsById.get(message.toolCallId) ?? {},
        output: textOf(message.content),
        failed: message.isError,
      });
    } else if (message.role === "assistant") {
      responseTime = message.timestamp;
      settled = message.stopReason !== "toolUse";
      for (const block of message.content) {
        if (block.type === "toolCall") argumentsById.set(block.id, block.arguments);
        else turn.other_chars += JSON.stringify(block).length;
      }
    } else if (message.role === "user" || message.role === "custom") {
      turn.other_chars += textOf(message.content).length;
    }
  }
  return turns;
}

/** The session's own history is never changed: this is applied to each request. */
export function pruned(messages: Message[], prunes: Prunes): Message[] {
  let responseTime = 0;
  return messages.flatMap((message): Message[] => {
    if (message.role === "assistant") {
      responseTime = message.timestamp;
      const content = message.content.filter(
        (block) => block.type !== "toolCall" || prunes.get(callKey(responseTime, block.id)) !== null,
      );
      if (content.length === message.content.length) return [message];
      // Providers refuse reasoning that leads to nothing.
      return content.every((block) => block.type === "thinking") ? [] : [{ ...message, content }];
    }
    if (message.role !== "toolResult") return [message];
    const text = prunes.get(callKey(responseTime, message.toolCallId));
    if (text === undefined) return [message];
    return text === null ? [] : [{ ...message, content: [{ type: "text", text }] }];
  });
}
