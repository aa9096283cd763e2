"""What setup must know of an agent, and the entries that most agents take."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.app.agents.setup.entries import Item, OwnFile, SharedFile
from ctxdeck.engine.system.commands import installed_script, join_command
from ctxdeck.engine.system.processes import module_command

Files = list[SharedFile | OwnFile]

SERVER = "ctxdeck"
HOOK_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"),
    *("SubagentStart", "SubagentStop"),
)


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    program: str
    folder: Callable[[], Path]
    """The user's own settings."""
    wiring: Callable[[Path, Path | None], Files]
    """Given that folder, and a project's root if only that project is to be wired."""
    steps: tuple[str, ...]
    """What is left to the user."""
    local_step: str = ""
    needs_snapshot: bool = False
    """Its plugin starts from a saved list of the tools."""
    when_wired: str = "wired in"
    obstacle: Callable[[Path, Path], tuple[str, str] | None] = lambda folder, root: None
    """A setting that keeps our entries from working, and the remedy."""
    own_fault: Callable[[Path], str] = lambda folder: ""
    """What is wrong with an entry that an earlier setup wrote there. `doctor` mends it unasked."""

    def files(self, root: Path | None) -> Files:
        return self.wiring(self.folder(), root)

    def is_installed(self) -> bool:
        return shutil.which(self.program) is not None or self.folder().is_dir()


def own_command() -> list[str]:
    """In full, since an agent's PATH need not be this shell's."""
    script = installed_script("ctxdeck")
    return [script] if script else module_command("ctxdeck.app.main")


def server_entry(*arguments: str, **more: Any) -> dict[str, Any]:
    program, *leading = own_command()
    return {"command": program, "args": [*leading, "mcp", *arguments], **more}


def hook_entry(client: str, event: str, **group: str) -> Item:
    command = join_command([*own_command(), "hook", client])
    return Item(("hooks", event), {**group, "hooks": [{"type": "command", "command": command}]})


def home_folder(default: str, variable: str = "") -> Path:
    return Path(os.environ.get(variable) or f"~/{default}").expanduser()
