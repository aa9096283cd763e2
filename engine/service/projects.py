"""Passing a call on to the engine of another indexed project."""

import os
from pathlib import Path
from typing import Any

import msgspec

from ctxdeck.engine.api.base import Params
from ctxdeck.engine.api.suggest import did_you_mean
from ctxdeck.engine.client import Client
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.service.registry import Call, Reply
from ctxdeck.engine.system.paths import native_path, real_path
from ctxdeck.engine.workspace.catalog import IndexedProject, indexed_projects


def forward(call: Call, params: Params) -> Reply[Any] | None:
    """The answer of the project that `params.project` names. None if that is this one, or none is named."""
    wanted = getattr(params, "project", "") if call.operation.reads else ""
    if not wanted:
        return None
    root = _resolve(call, wanted)
    if root == call.engine.project.root:
        return None
    arguments = {**msgspec.to_builtins(params), "project": "", "tool_set": call.tool_set}
    answer = Client(root, passive=True).call(call.operation.name, arguments)
    return Reply(msgspec.convert(answer.data, call.operation.result), f"[project {root}]\n{answer.text}")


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
