"""Codex's hook events."""

from ctxdeck.app.agents.hook.translation import Hook


class CodexHook(Hook):
    client = "codex"
    # It has no commands of ours, and refuses an unknown one. So the bare name serves.
    command_prefixes = ("/", "")
    subagents_inherit_history = True

    def recognises(self) -> bool:
        return "/rollout-" in self.text("transcript_path")

    def launch_dir(self) -> str:
        """It runs its hooks where it was started."""
        return "." if self.recognises() else ""


HOOK = CodexHook
