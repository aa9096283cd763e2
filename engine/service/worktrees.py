"""Passing a session's requests on to the engine of the worktree that its agent has entered."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ctxdeck.engine.client import Client
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.workspace.project import Project, find_repository


def other_worktree(project: Project, folder: str) -> Path | None:
    """The project's root in another worktree of its repository, if the folder lies in one."""
    own = enclosing_worktree(str(project.root))
    if own is None or project.repository is None:
        return None
    while (top := enclosing_worktree(folder)) and top != own:
        if _common_dir(top, os.stat(os.path.join(top, ".git")).st_mtime_ns) == project.repository.common_dir:
            root = top / project.root.relative_to(own)
            return root if root.is_dir() else None
        # A submodule, or some other repository.
        if (folder := os.path.dirname(top)) == top:
            break
    return None


def relay(call: Call, root: Path, arguments: Mapping[str, Any]) -> Reply[Any]:
    """That engine answers, books and records. Memory is the repository's, so the session stays one."""
    origin = call.origin
    envelope = {
        "session": call.session,
        "tool_set": call.tool_set,
        # Without the pid, by which it would take a subagent for its parent.
        "origin": {**vars(origin), "client": origin.client.name, "pid": None},
    }
    answer = Client(root, passive=call.passive).call(call.operation.name, {**arguments, **envelope})
    return Reply(msgspec.convert(answer.data, call.operation.result), answer.text)


@functools.lru_cache(64)
def _common_dir(top: str, changed: int) -> Path | None:
    repository = find_repository(Path(top))
    return repository.common_dir if repository else None
