"""Which instruction files each agent loads by itself. We send only the others."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

CLAUDE_CODE = "claude-code"
CODEX = "codex"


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
            if _imports_agents_file(own):
                yield str(folder / "AGENTS.md")
        elif not os.path.isfile(launch / "CLAUDE.md"):
            yield str(folder / "AGENTS.md")


def _imports_agents_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool({b"@AGENTS.md", b"@./AGENTS.md"} & set(file.read(64 * 1024).split()))
    except OSError:
        return False
