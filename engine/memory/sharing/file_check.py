"""Checking a diff against a committed decisions file, with no memory at all."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ctxdeck.engine.api.memory import Anchor, Memory
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.checks import covers
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.sharing.shared_file import parse, read_bytes
from ctxdeck.engine.workspace.diff import Diff


@dataclass(frozen=True)
class FileDecisions:
    name: str
    decisions: list[Memory]
    removed: list[Memory]
    """Checks that held before the diff, and that it deletes, retires, alters or narrows."""


def decisions_in_file(code: WorktreeCode, diff: Diff, path: Path, *, staged: bool) -> FileDecisions:
    root = code.project.root
    inside = path.is_relative_to(root)
    name = path.relative_to(root).as_posix() if inside else str(path)
    change = next((file for file in diff.files if name in (file.path, file.old_path)), None)
    raw = read_bytes(path, name)
    if staged and inside and diff.history:
        raw = diff.history.staged_content(name) or (b"" if change else raw)
    if not (raw or change or path.exists()):
        raise EngineError(
            "bad_decisions_file", f"There is no file {name}. `ctxdeck export {name}` writes it."
        )
    now, before = _in_force(code, raw, name), []
    # The diff may be what mends a malformed file.
    with contextlib.suppress(EngineError):
        before = _in_force(code, diff.old_text(change).encode(), name) if change else []
    removed = [old for old in before if old.forbid and not any(_upholds(new, old) for new in now)]
    return FileDecisions(name, now, removed)


def _in_force(code: WorktreeCode, raw: bytes, name: str) -> list[Memory]:
    stated = (
        each.as_proposal(code, Scrubber(False))
        for each in parse(raw, name).decisions
        if each.state == "active"
    )
    return [replace(each, inbox="", anchors=list(map(code.in_place, each.anchors))) for each in stated]


def _upholds(new: Memory, old: Memory) -> bool:
    def still_covered(anchor: Anchor) -> bool:
        return any(
            covers(wider, anchor.path) and wider.symbol in ("", anchor.symbol) for wider in new.anchors
        )

    if new.forbid != old.forbid:
        return False
    return not new.anchors or (bool(old.anchors) and all(map(still_covered, old.anchors)))
