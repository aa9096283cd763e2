"""Passing a call on to another engine: that of a project that it names, or of the worktree that its agent entered."""

import functools
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import enclosing_worktree
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.system.paths import native_path, real_path
from ctxdeck.engine.workspace.catalog import IndexedProject, indexed_projects
from ctxdeck.engine.workspace.project import Project, find_repository


def forward(call: Call, params: Params) -> Reply[Any] | None:
    """The answer of the project that `params.project` names. None if that is this one, or none is named."""
    wanted = getattr(params, "project", "") if call.operation.reads else ""
    if not wanted:
        return None
    root = _resolve(call, wanted)
    if root == call.engine.project.root:
        return None
    reply = _call(Client(root, passive=True), call, {**msgspec.to_builtins(params), "project": ""})
    return replace(reply, text=f"[project {root}]\n{reply.text}")


def _resolve(call: Call, wanted: str) -> Path:
    own = call.engine.project
    known = [project for project in indexed_projects(call.settings) if project.root.is_dir()]
    roots = {own.root, *(project.root for project in known)}
    # A bare word is always a name, never a folder that happens to exist.
    if ("/" in wanted or os.sep in wanted or wanted in (".", "..", "~")) and "\0" not in wanted:
        inside = Path(real_path(str(own.root / native_path(wanted))))
        found = sorted((root for root in roots if inside.is_relative_to(root)), reverse=True)[:1]
    elif wanted == own.name:
        found = [own.root]
    else:
        found = sorted(root for root in roots if root.name == wanted)
    if len(found) > 1:
        message = f"Several projects are named `{wanted}`. Give one's path: {', '.join(map(str, found))}."
        raise EngineError("ambiguous_project", message)
    if not found:
        raise _unknown(wanted, known)
    return found[0]


def _unknown(wanted: str, known: list[IndexedProject]) -> EngineError:
    listing = ", ".join(f"{project.root.name} ({project.root})" for project in known) or "none"
    suggestion = did_you_mean(wanted, {project.root.name for project in known})
    return EngineError(
        "unknown_project", f"No indexed project is `{wanted}`.{suggestion} Known: {listing}.", 404
    )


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
    # Without the pid, by which it would take a subagent for its parent.
    origin = {**vars(call.origin), "client": call.origin.client.name, "pid": None}
    return _call(
        Client(root, passive=call.passive), call, {**arguments, "session": call.session, "origin": origin}
    )


def _call(engine: Client, call: Call, arguments: Mapping[str, Any]) -> Reply[Any]:
    answer = engine.call(call.operation.name, arguments)
    return Reply(msgspec.convert(answer.data, call.operation.result), answer.text)


@functools.lru_cache(64)
def _common_dir(top: str, changed: int) -> Path | None:
    repository = find_repository(Path(top))
    return repository.common_dir if repository else None
