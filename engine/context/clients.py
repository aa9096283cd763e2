"""Which instruction files each agent loads by itself. We send only the others."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.context.instructions import MAX_FILE_BYTES

CLAUDE_CODE = "claude-code"
CODEX = "codex"
_IMPORT = re.compile(r"(?<!\S)@([\w./-]{0,200}(?:AGENTS|CLAUDE)\.md)\b")


def loaded_at_start(client: str, launch_dir: str) -> list[str]:
    """pi is not here because it says what it has loaded."""
    folders = [Path(launch_dir), *Path(launch_dir).parents]
    if client == CLAUDE_CODE:
        return list(_claude_files(folders, Path(launch_dir)))
    if client == CODEX:
        # An override takes the place of the plain file, which the agent is then not meant to see.
        return [str(folder / "AGENTS.md") for folder in folders]
    return []


def loaded_on_read(client: str, launch_dir: str, paths: Iterable[str]) -> list[str]:
    """Claude Code reports these too, but only after our hook has answered for the same read."""
    if client != CLAUDE_CODE:
        return []
    launch = Path(launch_dir)
    folders = [folder for path in paths for folder in Path(path).parents if folder.is_relative_to(launch)]
    return list(_claude_files(folders, launch))


def _claude_files(folders: list[Path], launch: Path) -> Iterator[str]:
    for folder in folders:
        own = folder / "CLAUDE.md"
        if os.path.isfile(own):
            yield str(own)
            yield from (str(folder / imported) for imported in _imports(own))
        elif not os.path.isfile(launch / "CLAUDE.md"):
            yield str(folder / "AGENTS.md")


def _imports(path: Path) -> list[str]:
    """The instruction files that it pulls in with `@path`."""
    try:
        with path.open("rb") as file:
            return _IMPORT.findall(file.read(MAX_FILE_BYTES).decode(errors="replace"))
    except OSError:
        return []
