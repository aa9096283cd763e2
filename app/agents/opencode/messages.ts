/** Between OpenCode's messages and the engine's view of a conversation. Its types are given as far as we use them. */

import type { Prunes, ToolUse } from "../plugins/session.ts";

export interface Part {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  /** The model reads it, and the person does not. */
  synthetic?: boolean;
  tool?: string;
  callID?: string;
  state?: {
    status: string;
    input: Record<string, unknown>;
    output?: string;
    error?: string;
    metadata?: { loaded?: string[] };
    time?: { compacted?: number };
  };
}

export interface Info {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  summary?: unknown;
  finish?: string;
  model?: { modelID: string };
  time: { completed?: number };
  tokens?: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
}

export interface Message {
  info: Info;
  parts: Part[];
}

const OUR_TEXT = /(?:^|\n)<ctxdeck-/;

export function typedText(parts: Part[]): string {
  return parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
}

/** Parts are read back in the order of their ids. */
export function addedPart({ info, parts }: Message, text: string): Part {
  const id = `${parts.at(-1)?.id ?? info.id.replace("msg", "prt")}x`;
  return { id, sessionID: info.sessionID, messageID: info.id, type: "text", text, synthetic: true };
}

export function sinceSummary(history: Message[]): Message[] {
  return history.slice(Math.max(0, history.findLastIndex(({ info }) => info.summary === true && info.finish)));
}

/** All that we added and the model can still see. */
export function held(messages: Message[]): string {
  return messages
    .flatMap(({ parts }) => parts.map((part) => (part.synthetic ? (part.text ?? "") : outputOf(part))))
    .flatMap((text) => (OUR_TEXT.test(text) ? [text.slice(text.search(OUR_TEXT))] : []))
    .join("\n");
}

export function useOf(part: Part): ToolUse {
  const { id, tool = "", state } = part;
  return { id, tool, arguments: state?.input ?? {}, output: outputOf(part), failed: state?.status === "error" };
}

export function turnsOf(messages: Message[]) {
  const turns: { calls: ToolUse[]; other_chars: number }[] = [];
  for (const { info, parts } of messages) {
    if (!turns.length || info.role === "user") turns.push({ calls: [], other_chars: 0 });
    const turn = turns[turns.length - 1];
    for (const part of parts) {
      if (mayPrune(part)) turn.calls.push(useOf(part));
      else turn.other_chars += (part.text ?? outputOf(part)).length;
    }
  }
  return turns;
}

/** The session's own history is never changed: this is applied to each request. */
export function pruned(messages: Message[], prunes: Prunes): Message[] {
  return messages.flatMap((message) => {
    if (!message.parts.some((part) => prunes.has(part.id))) return [message];
    const parts = message.parts.flatMap((part) => {
      const output = prunes.get(part.id);
      if (output === null) return [];
      return [output === undefined || !part.state ? part : { ...part, state: { ...part.state, output } }];
    });
    // Providers refuse reasoning that leads to nothing.
    return parts.some((part) => part.type === "tool" || part.type === "text") ? [{ ...message, parts }] : [];
  });
}

/** OpenCode clears old outputs by itself. */
function outputOf({ state }: Part): string {
  return state?.time?.compacted ? "" : (state?.output ?? state?.error ?? "");
}

/** Instructions and decisions travel inside results, and must not go with them. */
function mayPrune(part: Part): boolean {
  const { state } = part;
  const carries = state?.metadata?.loaded?.length || OUR_TEXT.test(outputOf(part));
  return (state?.status === "completed" || state?.status === "error") && !state.time?.compacted && !carries;
}
