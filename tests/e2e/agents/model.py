"""A scripted model on loopback that speaks each client's API and records what it is sent."""

import itertools
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 40, 7
SUMMARY = "We looked around."


@dataclass
class Call:
    tool: str
    arguments: dict | str


class Request:
    def __init__(self, body):
        self.body = body
        self.text = "\n".join(_strings(body))

    def count(self, text):
        return self.text.count(text)

    def counts(self, *texts):
        return list(map(self.count, texts))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


class Model(ThreadingHTTPServer):
    """Each step of `script` answers one request: a string ends the turn, a `Call` uses a tool."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        # Codex's subagents run beside their parent, so they need a script of their own.
        self.side_script = []
        self.side_requests = []
        self.ids = itertools.count()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def step_for(self, body, aside):
        messages = body.get("messages") or body.get("input") or body.get("contents") or []
        last = "\n".join(_strings(messages[-2:]))
        if "detailed summary" in last or "CHECKPOINT" in last or not (body.get("tools") or "input" in body):
            return SUMMARY
        script, requests = (self.side_script, self.side_requests) if aside else (self.script, self.requests)
        requests.append(Request(body))
        return script.pop(0) if script else "The script has ended."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = APIS.get(path.rpartition(":")[2])
        if speak is None:
            return self.send_error(404)
        streams = not path.endswith(":generateContent")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        step = self.server.step_for(body, "x-openai-subagent" in self.headers)
        for event in speak(step, f"id_{next(self.server.ids)}", body.get("model")):
            if not streams:
                return self.wfile.write(json.dumps(event).encode())
            named = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self.wfile.write(
                f"{named}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            )
        return None

    def log_message(self, *_):
        pass


def _tokens_read(step):
    """A step whose text says so fills the context, which makes the client compact it."""
    return 120_000 if "fill the context" in str(step) else INPUT_TOKENS + CACHED_TOKENS


def _chat_completions(step, id, model):
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
    else:
        delta = {"content": step}
    usage = {
        "prompt_tokens": _tokens_read(step),
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
    }
    reason = "tool_calls" if isinstance(step, Call) else "stop"
    yield {"id": id, "choices": [{"index": 0, "delta": delta}]}
    yield {"id": id, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}
    yield "[DONE]"


def _messages(step, id, model):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
    }
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(step, id, model):
    if isinstance(step, Call) and isinstance(step.arguments, dict):
        namespace, name = step.tool.split(".")
        item = {"type": "function_call", "call_id": id, "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(step.arguments)
    elif isinstance(step, Call):
        item = {"type": "custom_tool_call", "call_id": id, "name": step.tool, "input": step.arguments}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    read = _tokens_read(step)
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": read + OUTPUT_TOKENS,
    }
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def _generate_content(step, id, model):
    is_call = isinstance(step, Call)
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if is_call else {"text": step}
    usage = {
        "promptTokenCount": _tokens_read(step),
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": id, "candidates": [candidate], "usageMetadata": usage}


APIS = {
    "/v1/chat/completions": _chat_completions,
    "/v1/messages": _messages,
    "/v1/responses": _responses,
    **dict.fromkeys(("generateContent", "streamGenerateContent"), _generate_content),
}
