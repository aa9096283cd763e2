"""Between the hook events of Claude Code and Codex, which share one shape, and the engine's `agent_event`."""

from __future__ import annotations

import json
import os

from ctxdeck.app.agents.commands import slash_commands
from ctxdeck.engine.locations import enclosing_worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Both clients put longer context into a file, or cut it.
MAX_CONTEXT_CHARS = 9_500
_CLIENTS = {"claude": "claude-code", "claude-code": "claude-code", "codex": "codex"}
_EVENTS = {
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


class Hook:
    def __init__(self, payload: object, arguments: list[str]) -> None:
        self._payload: dict[str, Any] = payload if isinstance(payload, dict) else {}
        self._arguments = arguments
        self._name = self._text("hook_event_name")
        from_codex = "/rollout-" in self._text("transcript_path")
        guess = "codex" if from_codex else "claude-code"
        self._client = next((_CLIENTS[word] for word in arguments if word in _CLIENTS), guess)
        self._is_claude = self._client == "claude-code"
        # An event's `cwd` follows the shell. Codex at least runs its hooks where it was started.
        launched = os.environ.get("CLAUDE_PROJECT_DIR") if self._is_claude else "." if from_codex else ""
        self._launch_dir = os.path.realpath(launched or self._text("cwd") or ".")
        self._rewritable = self._find_rewritable()

    def project(self) -> str:
        for option, value in zip(self._arguments, [*self._arguments, ""][1:], strict=True):
            if option.partition("=")[0] == "--project":
                return option.partition("=")[2] or value
        return enclosing_worktree(self._launch_dir) or self._launch_dir

    def request(self) -> dict[str, Any] | None:
        """None for input that is not recognised: other editors run these hooks too."""
        event, session, subagent = _EVENTS.get(self._name), self._text("session_id"), self._text("agent_id")
        if not event or not session or self._is_misleading():
            return None
        pid = os.environ.get("CLAUDE_PID", "") if self._is_claude else ""
        return {
            "event": event,
            "session": f"{session}/{subagent}" if subagent else session,
            "subagent_of": session if subagent else "",
            "origin": {"client": self._client, "model": self._text("model")},
            "pid": int(pid) if pid.isdecimal() else 0,
            "cwd": self._text("cwd"),
            "launch_dir": self._launch_dir,
            "transcript": self._transcript(subagent),
            "max_chars": MAX_CONTEXT_CHARS,
            **self._details(event),
        }

    def response(self, answer: dict[str, Any]) -> dict[str, Any] | None:
        """Never a permission decision, and never a changed command."""
        if answer["shown"]:
            return {"decision": "block", "reason": answer["shown"]}
        specific: dict[str, Any] = {}
        if context := "\n".join(injection["text"] for injection in answer["injections"]):
            specific["additionalContext"] = context
        if answer["output"] is not None and self._rewritable:
            specific["updatedToolOutput"] = {
                **self._payload["tool_response"],
                self._rewritable: answer["output"],
            }
        return {"hookSpecificOutput": {"hookEventName": self._name, **specific}} if specific else None

    def _is_misleading(self) -> bool:
        """Claude Code's summariser stops like a subagent, and a resume loads files under a throwaway id."""
        if self._name == "SubagentStop":
            return not self._text("agent_type")
        return self._name == "InstructionsLoaded" and self._text("load_reason") != "nested_traversal"

    def _details(self, event: str) -> dict[str, Any]:
        if event == "start":
            source = self._text("source")
            # Codex's subagents start with their parent's history.
            inherits = source in ("resume", "fork") or (self._name == "SubagentStart" and not self._is_claude)
            return {"event": "compacted"} if source == "compact" else {"resumed": inherits}
        if event == "prompt":
            return self._prompt()
        if event == "loaded":
            return {"loaded": [self._text("file_path")]}
        if event in ("before_tool", "tool"):
            return self._tool()
        return {"text": self._text("last_assistant_message")}

    def _prompt(self) -> dict[str, Any]:
        prompt = self._text("prompt")
        word, *rest = prompt.split(None, 1) or [""]
        # Codex has no commands of ours, and refuses an unknown one. There the bare name serves.
        if (word[:1] == "/" or not self._is_claude) and word.removeprefix("/") in slash_commands():
            return {"event": "command", "command": word.removeprefix("/"), "text": "".join(rest)}
        return {"text": prompt, "typed": self._payload.get("source") in (None, "user")}

    def _tool(self) -> dict[str, Any]:
        arguments, duration = self._payload.get("tool_input"), self._payload.get("duration_ms")
        result = self._payload.get("tool_response")
        output = self._payload["tool_response"][self._rewritable] if self._rewritable else _output(result)
        use = {
            "id": self._text("tool_use_id"),
            "tool": self._text("tool_name"),
            "arguments": arguments if isinstance(arguments, dict) else {"input": arguments},
            "output": self._text("error") or output,
            "failed": self._name == "PostToolUseFailure",
        }
        return {
            "use": use,
            "rewritable": bool(self._rewritable),
            "duration_ms": duration if isinstance(duration, int | float) else None,
        }

    def _find_rewritable(self) -> str:
        """The field of the result that may be replaced, if any."""
        result = self._payload.get("tool_response")
        field = {"Bash": "stdout", "Grep": "content"}.get(self._text("tool_name"), "")
        if not self._is_claude or self._name != "PostToolUse" or not isinstance(result, dict):
            return ""
        # Of output that was saved to a file, the model gets only a short preview.
        whole = not result.get("persistedOutputPath") and not result.get("isImage")
        return field if whole and isinstance(result.get(field), str) else ""

    def _transcript(self, subagent: str) -> str:
        path = self._text("transcript_path")
        if not subagent or not path:
            return path
        derived = f"{path.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl"
        return self._text("agent_transcript_path") or (derived if self._is_claude else path)

    def _text(self, name: str) -> str:
        value = self._payload.get(name)
        return value if isinstance(value, str) else ""


def _output(result: object) -> str:
    if isinstance(result, list):
        return "\n".join(map(_output, result))
    if isinstance(result, dict):
        for name in ("stdout", "file", "content", "text"):
            if name in result:
                return _output(result[name])
        # An edit's result repeats the whole file, and an image's is its data. The model reads neither.
        return "" if {"originalFile", "base64", "data"} & result.keys() else json.dumps(result)
    return result if isinstance(result, str) else ""
