"""A changed file's two versions, and the hunks between them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from ctxdeck.engine.api.changes import Change
from ctxdeck.engine.api.diffs import Block, diff_lines, group_hunks, split_lines
from ctxdeck.engine.api.review import FileChange
from ctxdeck.engine.workspace.diff import RENAMED_SHARE, distinct_lines

V = TypeVar("V")

MAX_COMPARED_CHARS = 20_000_000
TOO_MUCH = "too much changed to compare it all at once"
MAX_RENAME_PAIRS = 250_000
HIDDEN_CHANGE = "only a redacted value, its line endings or its mode changed"


@dataclass(frozen=True)
class Versions:
    path: str
    change: Change
    old: str = ""
    new: str = ""
    withheld: str = ""
    old_path: str = ""
    changed_at: float = 0
    uncertain: bool = False
    worktree: str = ""


class Cache(Generic[V]):
    """Emptied whenever what it holds outweighs the limit."""

    def __init__(self, limit: int, weigh: Callable[[V], int]) -> None:
        self._limit = limit
        self._weigh = weigh
        self._held: dict[Hashable, V] = {}
        self._weight = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._held

    def get(self, key: Hashable, make: Callable[[], V]) -> V:
        if (value := self._held.get(key)) is None:
            if self._weight > self._limit:
                self._held, self._weight = {}, 0
            self._held[key] = value = make()
            self._weight += 1 + self._weigh(value)
        return value


def compare(file: Versions) -> tuple[list[Block], list[str]]:
    """The blocks, and an id for each hunk."""
    old, new = split_lines(file.old), split_lines(file.new)
    blocks, ids = diff_lines(old, new), []
    repeats: Counter[str] = Counter()
    for hunk in group_hunks(blocks):
        changed = repr([(old[slice(*block[:2])], new[slice(*block[2:])]) for block in hunk])
        repeats[changed] += 1
        ids.append(_id(file.path, changed, repeats[changed]))
    return blocks, ids


def summary(file: Versions, blocks: list[Block], ids: list[str]) -> FileChange:
    same = {"modified": HIDDEN_CHANGE, "renamed": "only its name changed"}.get(file.change, "empty")
    return FileChange(
        file.path,
        file.change,
        file.old_path,
        sum(block.new_end - block.new_start for block in blocks),
        sum(block.old_end - block.old_start for block in blocks),
        ids or [_id(file.path, file.change, round(file.changed_at, 2))],
        "" if blocks else file.withheld or same,
        file.changed_at,
        file.uncertain,
        file.worktree,
    )


def with_renames(files: Sequence[Versions]) -> list[Versions]:
    """A deleted file and an added one that share most of their lines are one."""
    gone = {file.path: file for file in files if file.change == "deleted" and file.old.strip()}
    added = [file for file in files if file.change == "added" and file.new.strip()]
    result = {file.path: file for file in files}
    if not 0 < len(gone) * len(added) <= MAX_RENAME_PAIRS:
        return list(files)
    lines = {file.path: distinct_lines(file.old or file.new) for file in (*gone.values(), *added)}
    shares = [
        (len(lines[old] & lines[new.path]) / max(len(lines[old]), len(lines[new.path])), old, new.path)
        for new in added
        for old in gone
    ]
    for share, old, new in sorted(shares, reverse=True):
        if share >= RENAMED_SHARE and old in result and result[new].change == "added":
            result[new] = replace(result[new], change="renamed", old=result.pop(old).old, old_path=old)
    return list(result.values())


def _id(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()
