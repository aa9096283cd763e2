"""What setup must know of an agent, and the entries that most agents take."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctxdeck.app.agents.setup.entries import MARK, Item, OwnFile, SharedFile, lookup
from ctxdeck.app.agents.setup.jsonc import JsonDocument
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
    """It starts from a saved list of the tools, since it will not wait for an engine."""
    if_silent: str = ""
    """What to do if its hooks have never reported."""
    starts_at_home: bool = False
    """It starts a server of the user's in the home folder, and names the project as an MCP root."""
    server_environment: Callable[[dict[str, Any]], dict[str, str]] = lambda server: dict(os.environ)
    """What a server with this entry inherits."""
    obstacle: Callable[[Path, Path], tuple[str, str] | None] = lambda folder, root: None
    """A setting that keeps our entries from working, and the remedy."""
    awaited: Callable[[Path, Path], tuple[str, str] | None] = lambda folder, root: None
    """The same, for something that the agent will ask the user about by itself."""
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


def hook_command(client: str) -> str:
    return join_command([*own_command(), "hook", client])


def hook_entry(client: str, event: str, **group: str) -> Item:
    return Item(("hooks", event), {**group, "hooks": [{"type": "command", "command": hook_command(client)}]})


def plugin_file(folder: Path, client: str, function: str) -> OwnFile:
    """It only loads the plugin from the installed package, so an upgrade needs no new setup."""
    source = Path(__file__).resolve().parents[1] / client / "index.ts"
    text = (
        f"// {MARK}. `ctxdeck setup {client} --remove` deletes it.\n"
        f"import {{ {function} }} from {json.dumps(str(source))};\n\n"
        f"export default {function}({json.dumps(own_command())});\n"
    )
    return OwnFile(folder / "ctxdeck.ts", text)


def setting(file: Path, *keys: str) -> Any:
    """None if the JSON file lacks it, or cannot be read."""
    try:
        return lookup(JsonDocument(file.read_text("utf-8-sig")).value, keys)
    except (OSError, ValueError):
        return None


def home_folder(default: str, variable: str = "") -> Path:
    return Path(os.environ.get(variable) or f"~/{default}").expanduser()
