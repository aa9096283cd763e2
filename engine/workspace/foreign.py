"""Folders inside a project that hold somebody else's code. Each is listed as one skipped entry."""

import contextlib
import os
from pathlib import Path

PACKAGE_FOLDERS = ("node_modules", "site-packages")
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def git_folder_of(worktree: Path) -> Path:
    """`.git` is either the folder, or a file that names it."""
    with contextlib.suppress(OSError):
        return worktree / os.fsdecode((worktree / ".git").read_bytes()).removeprefix("gitdir:").strip()
    return worktree / ".git"


def is_linked_worktree(folder: Path) -> bool:
    return not (folder / ".git").is_dir() and git_folder_of(folder).parent.name == "worktrees"


def is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / marker) for marker in ENVIRONMENT_MARKERS)


def why_foreign(folder: Path) -> str:
    if folder.name in PACKAGE_FOLDERS:
        return "installed packages that git does not track"
    if is_environment(folder):
        return "a virtual environment that git does not track"
    return f"another git {'worktree' if is_linked_worktree(folder) else 'repository'}, which has an index of its own"
