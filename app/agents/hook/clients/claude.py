"""Claude Code's hook events."""

import os

from ctxdeck.app.agents.hook.translation import Hook, Json


class ClaudeHook(Hook):
    client = "claude-code"

    def launch_dir(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    def pid(self) -> str:
        return os.environ.get("CLAUDE_PID", "")

    def event(self) -> str | None:
        """The summariser stops like a subagent, and a resume loads files under a throwaway id."""
        # Copilot CLI runs a project's Claude hooks too, and drops their answers. It has hooks of its own.
        if "COPILOT_PROJECT_DIR" in os.environ and "timestamp" in self.payload:
            return None
        if self.name == "SubagentStop" and not self.text("agent_type"):
            return None
        if self.name == "InstructionsLoaded" and self.text("load_reason") != "nested_traversal":
            return None
        return super().event()

    def transcript(self) -> str:
        path, subagent = self.text("transcript_path"), self.text("agent_id")
        if path and subagent and not self.text("agent_transcript_path"):
            return f"{path.removesuffix('.jsonl')}/subagents/agent-{subagent}.jsonl"
        return super().transcript()

    def rewritable_output(self) -> str | None:
        result = self.payload.get("tool_response")
        if self.name != "PostToolUse" or not isinstance(result, dict):
            return None
        # Of output that was saved to a file, the model gets only a short preview.
        whole = not result.get("persistedOutputPath") and not result.get("isImage")
        output = result.get(self._output_field())
        return output if whole and isinstance(output, str) else None

    def rewritten(self, output: str) -> Json:
        return {"updatedToolOutput": {**self.payload["tool_response"], self._output_field(): output}}

    def _output_field(self) -> str:
        return {"Bash": "stdout", "Grep": "content"}.get(self.text("tool_name"), "")


HOOK = ClaudeHook
