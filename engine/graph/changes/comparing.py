"""Which symbols differ between the two versions of some files, and which were only renamed or moved."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from ctxdeck.engine.api.changes import Change, ChangedSymbol
from ctxdeck.engine.graph.changes.versions import (
    TOP_LEVEL,
    Definition,
    FileChange,
    Key,
    Source,
    current_version,
    title_of,
)
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View

MIN_SIMILARITY = 0.7
MAX_PAIRS = 10_000

_TOKEN = re.compile(r"\w+|\S")


@dataclass
class SymbolChange:
    file: FileChange
    old: Definition | None
    new: Definition | None
    successor: "SymbolChange | None" = None
    """Of a deleted symbol: the added one that it became."""

    @property
    def definition(self) -> Definition:
        found = self.new or self.old
        assert found
        return found

    @property
    def change(self) -> Change:
        return "added" if not self.old else "modified" if self.new else "deleted"

    @property
    def title(self) -> str:
        return title_of(self.definition.key)

    @property
    def source(self) -> Source:
        return Source(self.file.path, self.title)

    def as_result(self) -> ChangedSymbol:
        key, detail, successor = self.definition.key, self.definition.detail, self.successor
        return ChangedSymbol(
            key[-1],
            self.title,
            self.file.path,
            detail.start,
            detail.end,
            self.change,
            bool(self.old and self.new and not self.old.has_header_of(self.new)),
            self.old.detail.start if self.old else 0,
            self.old.detail.end if self.old else 0,
            successor.title if successor and successor.title != self.title else "",
            successor.file.path if successor and successor.file is not self.file else "",
        )


def new_names(changes: Sequence[SymbolChange]) -> dict[str, str]:
    """Of the symbols that were renamed or moved, by their old names."""
    return {one.definition.key[-1]: one.successor.definition.key[-1] for one in changes if one.successor}


def nodes_of(view: View, change: SymbolChange) -> list[Node]:
    """The symbol and its overloads in the working tree, which may have moved on since the compared text."""
    key, path = change.definition.key, change.file.path
    if len(change.file.new.definitions) and change.definition is change.file.new.definitions[0]:
        return view.nodes("file_path = ? AND +label = 'Module'", path)
    lines = {one.detail.start for one in current_version(view, path).by_key.get(key, ())}
    return [
        node for node in view.nodes("name = ? AND +file_path = ?", key[-1], path) if node.start_line in lines
    ]


def with_moves(files: Sequence[FileChange]) -> list[FileChange]:
    """Git knows of a move only once it is staged. Until then it is a deleted file and a new one."""
    deleted = [one for one in files if one.change == "deleted" and one.old.lines]
    added = {one.path: one for one in files if one.change == "added" and one.new.lines}
    moved: dict[str, FileChange] = {}
    for one in deleted if len(deleted) * len(added) <= MAX_PAIRS else ():
        scores = {
            path: Indel.normalized_similarity(one.old.lines, other.new.lines, score_cutoff=MIN_SIMILARITY)
            for path, other in added.items()
            if path not in moved
        }
        if any(scores.values()):
            path = max(scores, key=scores.__getitem__)
            moved[path] = FileChange("renamed", one.old, added[path].new)
    gone = {one.old.path for one in moved.values()}
    return [moved.get(one.path, one) for one in files if one.path not in gone]


def compare(files: Sequence[FileChange]) -> list[SymbolChange]:
    changes = [one for file in files for one in _compare_file(file)]
    added = {one.new.key: one for one in changes if one.new and not one.old}
    for one in changes:
        if one.old and not one.new and not one.successor:
            other = added.get(one.old.key)
            if other and other.file is not one.file and _similarity(one.old, other.definition):
                one.successor = other
    return changes


def _compare_file(file: FileChange) -> list[SymbolChange]:
    before, after = file.old.by_key, file.new.by_key
    renames = _renames(before, after)
    # The members of a renamed type are compared with those that it has now.
    regrouped: dict[Key, list[Definition]] = {}
    for key, found in before.items():
        regrouped.setdefault(key if key in after else _under_new_names(key, renames), []).extend(found)
    changes = [
        SymbolChange(file, old, new)
        for key in {**regrouped, **after}
        for old, new in _pair_namesakes(regrouped.get(key, []), after.get(key, []))
        # A file that came or went says as much about its top level.
        if key != (TOP_LEVEL,) or (old and new)
    ]
    added = {one.new.key: one for one in changes if one.new and not one.old}
    for one in changes:
        if one.old and not one.new:
            one.successor = added.get(renames.get(one.old.key, ()))
    return sorted(
        changes,
        key=lambda one: (not one.new, one.definition.detail.start, -one.definition.detail.end, one.title),
    )


def _renames(before: dict[Key, list[Definition]], after: dict[Key, list[Definition]]) -> dict[Key, Key]:
    """Of the definitions that came and went side by side, those whose code is much the same."""
    fresh = (after[key][0] for key in sorted(after.keys() - before.keys()))
    added = grouped(fresh, lambda one: (one.key[:-1], one.symbol.kind))
    gone, renames = sorted(before.keys() - after.keys(), key=lambda key: (len(key), key)), dict[Key, Key]()
    for key in gone if len(gone) * max(map(len, added.values()), default=0) <= MAX_PAIRS else ():
        old, current = before[key][0], _under_new_names(key, renames)
        siblings = [] if current in after else added.get((current[:-1], old.symbol.kind), [])
        # Among short definitions several are alike, and then the place decides.
        scores = [(_similarity(old, new), -abs(new.detail.start - old.detail.start)) for new in siblings]
        if scores and max(scores)[0]:
            renames[key] = siblings.pop(scores.index(max(scores))).key
    return renames


def _under_new_names(key: Key, renames: dict[Key, Key]) -> Key:
    for length in range(len(key) - 1, 0, -1):
        if key[:length] in renames:
            return (*renames[key[:length]], *key[length:])
    return key


def _similarity(old: Definition, new: Definition) -> float:
    """Of their tokens, without their own names. 0 if they are not alike."""
    names, texts = (old.key[-1], new.key[-1]), ("\n".join(one.own_lines) for one in (old, new))
    tokens = [[token for token in _TOKEN.findall(text) if token not in names] for text in texts]
    return Indel.normalized_similarity(tokens[0], tokens[1], score_cutoff=MIN_SIMILARITY)


def _pair_namesakes(
    old: list[Definition], new: list[Definition]
) -> Iterator[tuple[Definition | None, Definition | None]]:
    """Overloads are paired by their text, then by their signatures, then in order."""
    before, after = [one.own_lines for one in old], [one.own_lines for one in new]
    old = [one for one in old if one.own_lines not in after]
    new = [one for one in new if one.own_lines not in before]
    for one in sorted(new, key=lambda one: not any(map(one.has_header_of, old))):
        earlier = next(filter(one.has_header_of, old), old[0]) if old else None
        if earlier:
            old.remove(earlier)
        yield earlier, one
    yield from ((one, None) for one in old)
