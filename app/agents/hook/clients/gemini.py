"""Gemini CLI's hook events."""

import os

from ctxdeck.app.agents.hook.translation import Hook, Json, output_text, parent_pid


class GeminiHook(Hook):
    client = "gemini-cli"
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_tool",
        "AfterTool": "tool",
        "AfterAgent": "turn_end",
        "SessionEnd": "end",
    }
    command_prefixes = ()

    def launch_dir(self) -> str:
        return os.environ.get("GEMINI_PROJECT_DIR", "")

    def pid(self) -> str:
        return parent_pid()

    def transcript(self) -> str:
        """A resumed session starts with the name of a file that it will not use."""
        return "" if self.name == "SessionStart" else super().transcript()

    def details(self, event: str) -> Json:
        if event == "start":
            # After /clear it drops what this event adds. On resuming, it drops the first prompt with it.
            return {"can_inject": False}
        if event == "prompt":
            text = self.text("prompt")
            # Another tool's SessionStart hook may have put its own text first.
            typed = text.partition("</hook_context>")[2] if text.startswith("<hook_context>") else text
            return {"text": typed.strip()}
        if event in ("before_tool", "tool"):
            return self._tool_details(super().details(event))
        return {"text": self.text("prompt_response")}

    def _tool_details(self, details: Json) -> Json:
        given, use = self.payload.get("tool_response"), details["use"]
        result = given if isinstance(given, dict) else {}
        output = output_text(result.get("llmContent"))
        output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        use["arguments"].pop("wait_for_previous", None)
        if use["tool"] == "run_shell_command":
            output = output.removeprefix("Output: ")
            details["cwd"] = os.path.join(self.text("cwd"), str(use["arguments"].get("dir_path") or ""))
        use |= {"output": output, "failed": bool(result.get("error"))}
        # The model gets only the error of a call that failed.
        return {**details, "can_inject": not use["failed"]}


HOOK = GeminiHook
