"""Copilot CLI's hook events. They do not carry their names, so each hook's command line gives its own."""

import contextlib
import json
import os

from ctxdeck.app.agents.hook.translation import Hook, Json, parent_pid


def settings_folder() -> str:
    return os.path.expanduser(os.environ.get("COPILOT_HOME") or "~/.copilot")


class CopilotHook(Hook):
    client = "copilot-cli"
    events = {
        "sessionStart": "start",
        "subagentStart": "start",
        "userPromptSubmitted": "prompt",
        "preToolUse": "before_tool",
        "postToolUse": "tool",
        "postToolUseFailure": "tool",
        "agentStop": "turn_end",
        "subagentStop": "end",
        "sessionEnd": "end",
    }
    command_prefixes = ()

    def __init__(self, payload: object, arguments: list[str]) -> None:
        super().__init__(payload, arguments)
        self.name = next((word for word in arguments if word in self.events), "")
        parent, result = self.text("parentAgentId"), self.payload.get("toolResult")
        given = self.payload.get("toolArgs")
        with contextlib.suppress(ValueError):
            given = json.loads(given) if isinstance(given, str) else given
        self.payload = self.payload | {
            "session_id": parent or self.text("sessionId"),
            "agent_id": parent and self.text("agentId"),
            "tool_name": self.text("toolName"),
            "tool_input": given,
            "tool_response": result.get("textResultForLlm") if isinstance(result, dict) else "",
        }

    def event(self) -> str | None:
        """VS Code runs these hooks too, with payloads of its own, whose time is text."""
        return super().event() if isinstance(self.payload.get("timestamp"), int) else None

    def launch_dir(self) -> str:
        return self.text("cwd")

    def pid(self) -> str:
        return parent_pid()

    def transcript(self) -> str:
        """Most events leave it out."""
        usual = os.path.join(settings_folder(), "session-state", self.text("session_id"), "events.jsonl")
        return self.text("transcriptPath") or usual

    def rewritable_output(self) -> str | None:
        rewritable = self.name == "postToolUse" and self.text("tool_name") in ("bash", "grep", "rg")
        return self.text("tool_response") if rewritable else None

    def rewritten(self, output: str) -> Json:
        return {"modifiedResult": {"resultType": "success", "textResultForLlm": output}}

    def response(self, answer: Json) -> Json | None:
        """With no wrapper."""
        return self.additions(answer) or None

    def details(self, event: str) -> Json:
        # What a start or a failure adds is gone when the session is resumed. What a prompt adds stays.
        if event == "start":
            return {"can_inject": False}
        details = super().details(event)
        if self.name == "postToolUseFailure":
            details["use"]["failed"], details["can_inject"] = True, False
        return details


HOOK = CopilotHook
