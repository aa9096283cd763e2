"""Between a client's hook events and the engine's `agent_event`. Standard library only, and little of it."""

from __future__ import annotations

import json
import os

from ctxdeck.app.agents.commands import slash_commands
from ctxdeck.engine.locations import enclosing_worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

# Clients put longer context into a file, or cut it.
MAX_CONTEXT_CHARS = 9_500
# The engine refuses a request of 32 MiB, and keeps far less than these of one.
MAX_WHOLE_BYTES = 4 * 1024 * 1024
KEPT_CHARS = 50_000
KEPT_ARGUMENTS = 40


class Hook:
    """The shape of events that Claude Code began and others have taken up. A client overrides what differs."""

    client = ""
    """Its `name` in the engine's table."""
    events = {
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "InstructionsLoaded": "loaded",
        "Stop": "turn_end",
        "SubagentStop": "end",
        "SessionEnd": "end",
    }
    command_prefixes: tuple[str, ...] = ("/",)
    subagents_inherit_history = False

    def __init__(self, payload: object, arguments: list[str]) -> None:
        self.payload: Json = payload if isinstance(payload, dict) else {}
        self.name = self.text("hook_event_name")
        self._arguments = arguments
        self._launch_dir = os.path.realpath(self.launch_dir() or self.text("cwd") or ".")

    def project(self) -> str:
        for option, value in zip(self._arguments, [*self._arguments, ""][1:], strict=True):
            if option.partition("=")[0] == "--project":
                return option.partition("=")[2] or value
        return enclosing_worktree(self._launch_dir) or self._launch_dir

    def request(self) -> Json | None:
        """None for input that is not recognised: other editors run these hooks too."""
        event, session, subagent = self.event(), self.text("session_id"), self.text("agent_id")
        if not event or not session:
            return None
        return {
            "event": event,
            "session": f"{session}/{subagent}" if subagent else session,
            "subagent_of": session if subagent else "",
            "origin": {"client": self.client, "model": self.text("model")},
            "pid": int(self.pid()) if self.pid().isdecimal() else 0,
            "cwd": self.text("cwd"),
            "launch_dir": self._launch_dir,
            "transcript": self.transcript(),
            "max_chars": MAX_CONTEXT_CHARS,
            **self.details(event),
        }

    def response(self, answer: Json) -> Json | None:
        """Never a permission decision, and never a changed command."""
        if answer["shown"]:
            return {"decision": "block", "reason": answer["shown"]}
        specific = self.additions(answer)
        return {"hookSpecificOutput": {"hookEventName": self.name, **specific}} if specific else None

    def additions(self, answer: Json) -> Json:
        specific: Json = {}
        if context := "\n".join(injection["text"] for injection in answer["injections"]):
            specific["additionalContext"] = context
        if answer["output"] is not None:
            specific |= self.rewritten(answer["output"])
        return specific

    def recognises(self) -> bool:
        """Whether the payload is surely this client's."""
        return False

    def event(self) -> str | None:
        return self.events.get(self.name)

    def launch_dir(self) -> str:
        """Where the agent was started, if that is known. An event's `cwd` follows its shell."""
        return ""

    def pid(self) -> str:
        return ""

    def transcript(self) -> str:
        return (self.text("agent_id") and self.text("agent_transcript_path")) or self.text("transcript_path")

    def rewritable_output(self) -> str | None:
        """The tool's output, if the answer may replace it."""
        return None

    def rewritten(self, output: str) -> Json:
        """The part of the response that replaces it."""
        return {}

    def details(self, event: str) -> Json:
        if event == "start":
            source = self.text("source")
            inherits = self.name == "SubagentStart" and self.subagents_inherit_history
            resumed = inherits or source in ("resume", "fork")
            return {"event": "compacted"} if source == "compact" else {"resumed": resumed}
        if event == "prompt":
            return self._prompt()
        if event == "loaded":
            return {"loaded": [self.text("file_path")]}
        if event in ("before_tool", "tool"):
            return self._tool()
        return {"text": self.text("last_assistant_message")}

    def text(self, name: str) -> str:
        value = self.payload.get(name)
        return value if isinstance(value, str) else ""

    def _prompt(self) -> Json:
        prompt = self.text("prompt")
        word, *rest = prompt.split(None, 1) or [""]
        if word.startswith(self.command_prefixes) and word.removeprefix("/") in slash_commands():
            return {"event": "command", "command": word.removeprefix("/"), "text": "".join(rest)}
        return {"text": prompt, "typed": self.payload.get("source") in (None, "user")}

    def _tool(self) -> Json:
        arguments, duration = self.payload.get("tool_input"), self.payload.get("duration_ms")
        rewritable = self.rewritable_output()
        output = output_text(self.payload.get("tool_response")) if rewritable is None else rewritable
        use = {
            "id": self.text("tool_use_id"),
            "tool": self.text("tool_name"),
            "arguments": arguments if isinstance(arguments, dict) else {"input": arguments},
            "output": self.text("error") or output,
            "failed": self.name == "PostToolUseFailure",
        }
        return {
            "use": use,
            "rewritable": rewritable is not None,
            "duration_ms": duration if isinstance(duration, int | float) else None,
        }


def parent_pid() -> str:
    """For a client that does not name its process. The others' hooks are spared the import."""
    from ctxdeck.engine.system.processes import caller_pid

    return str(caller_pid())


def shortened(request: Json) -> Json:
    """With only the two ends of each long text. An output that may be cut is not one to rewrite."""
    request = {**request, "text": _ends(request.get("text", "")), "rewritable": False}
    if use := request.get("use"):
        arguments = {name: _ends(value) for name, value in list(use["arguments"].items())[:KEPT_ARGUMENTS]}
        request["use"] = {**use, "arguments": arguments, "output": _ends(use["output"])}
    return request


def _ends(value: object) -> object:
    text = value if isinstance(value, str) else json.dumps(value, indent=0)
    if (dropped := len(text) - 2 * KEPT_CHARS) <= 0:
        return value
    # The note comes first, since the timeline keeps only the ends of this in its turn.
    return f"[{dropped:,} characters in the middle not kept]\n{text[:KEPT_CHARS]}\n…\n{text[-KEPT_CHARS:]}"


def output_text(result: object) -> str:
    if isinstance(result, list):
        return "\n".join(map(output_text, result))
    if isinstance(result, dict):
        for name in ("stdout", "file", "content", "text"):
            if name in result:
                return output_text(result[name])
        # An edit's result repeats the whole file, and an image's is its data. The model reads neither.
        return "" if {"originalFile", "base64", "data"} & result.keys() else json.dumps(result)
    return result if isinstance(result, str) else ""
