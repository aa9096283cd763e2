"""OpenCode. Its plugin reports its usage and its compactions."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxdeck.engine.agents.clients.base import AgentClient, folders_down_to


def _first_kind(folders: Iterable[Path]) -> list[Path]:
    """A CLAUDE.md counts only where there is no AGENTS.md."""
    files = [folder / name for folder in folders for name in ("AGENTS.md", "CLAUDE.md")]
    found = list(filter(os.path.isfile, files))
    return [file for file in found if file.name == "AGENTS.md"] or found


def _up_to_worktree(launch_dir: Path) -> Iterator[Path]:
    for folder in (launch_dir, *launch_dir.parents):
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _loaded_on_read(launch_dir: Path, files: Iterable[Path]) -> Iterator[Path]:
    below = (folder for folder in folders_down_to(launch_dir, files) if folder != launch_dir)
    return (file for folder in below for file in _first_kind([folder]))


CLIENT = AgentClient(
    "opencode",
    "opencode",
    tools={
        "bash": "shell",
        "read": "read",
        **dict.fromkeys(("edit", "apply_patch"), "edit"),
        "write": "write",
        "grep": "search",
        **dict.fromkeys(("glob", "list"), "list"),
    },
    path_arguments=("filePath", "path"),
    mcp_session=lambda meta: "",
    session_from_hooks=True,
    cancels_answered_calls=True,
    loaded_at_start=lambda launch_dir: _first_kind(_up_to_worktree(launch_dir)),
    loaded_on_read=_loaded_on_read,
)
