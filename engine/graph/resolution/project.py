"""The resolver's only view of other files. It notes each look-up, so an edit can find what it affects."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property, lru_cache
from itertools import groupby
from operator import attrgetter
from time import thread_time
from typing import Any, TypeVar

from msgspec import msgpack

from ctxdeck.engine.graph.resolution.paths import ancestors, is_test, shared_depth, stem_of
from ctxdeck.engine.graph.resolution.units import MODULE_SLOT, SLOT_BITS, Def, Unit
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.syntax.facts import Outline

T = TypeVar("T")

MAX_NAMESAKES = 64
# Loaded symbols and remembered answers are dropped between files when there are more than this.
_MAX_HELD = 200_000
# About 20 MB of them stay loaded between syncs, since the next edit is likely to need the same.
_MAX_HELD_AT_REST = 40_000
_MAX_DEPTH = 48
FILE_SECONDS = 5.0
"""The CPU time that resolving one file may take, so a busy machine changes nothing."""
_STEPS_PER_CLOCK = 64

_OUTLINE = msgpack.Decoder(Outline)
_SLOTS = msgpack.Decoder(list[int])


@lru_cache(maxsize=4096)
def path_key(path: str) -> str:
    """Shared by a folder and by files that differ only in suffix, since imports try those together."""
    return "/" + stem_of(path)


def file_name_key(name: str) -> str:
    return "/*" + name


def listing_key(folder: str) -> str:
    return f"/{folder}/"


def name_key(name: str, home: str) -> str:
    return f"{name}|{home}"


def folders_of(paths: Mapping[str, int]) -> set[str]:
    return {
        "",
        *(each for folder in {path.rpartition("/")[0] for path in paths} for each in ancestors(folder)),
    }


def read_unit(db: sqlite3.Connection, path: str, file_id: int) -> Unit | None:
    row = db.execute("SELECT slots, outline FROM outlines WHERE file = ?", (file_id,)).fetchone()
    return Unit(path, file_id, _OUTLINE.decode(row[1]), _SLOTS.decode(row[0])) if row else None


def _size(unit: Unit | None) -> int:
    return len(unit.defs) + len(unit.outline.links) if unit else 1


def table(value: object) -> dict[str, Any]:
    """A part of a manifest, which counts as empty if it is anything else."""
    return value if isinstance(value, dict) else {}


class TimeLimitError(Exception):
    """Resolving one file used up its time."""


class Project:
    """Lives for one sync."""

    def __init__(
        self,
        db: sqlite3.Connection,
        name: str,
        file_ids: dict[str, int],
        text: Callable[[str], str | None],
        units: dict[str, Unit | None] | None = None,
    ) -> None:
        """`units` has the outlines that are loaded already, and gets those that are loaded now."""
        self.name = name
        self.keys: set[str] = set()
        """What the file being resolved has looked up so far."""
        self._db = db
        self._text = text
        self._file_ids = file_ids
        self._units = {} if units is None else units
        self._names: dict[tuple[str, str], list[int]] = {}
        self._answers: dict[Hashable, tuple[Any, tuple[str, ...]]] = {}
        self._partial: dict[Hashable, Any] = {}
        self._pending: set[Hashable] = set()
        self.cuts = 0
        """How many answers so far have depended on what was asked before them."""
        self._held = sum(map(_size, self._units.values()))
        self._steps = 0
        self._deadline = math.inf

    def step(self) -> None:
        """To be called for each piece of work. The clock costs a system call, so it is not always read."""
        self._steps += 1
        if not self._steps % _STEPS_PER_CLOCK and thread_time() > self._deadline:
            raise TimeLimitError(f"resolving took more than {FILE_SECONDS:g} seconds")

    def start_file(self, *, timed: bool = False) -> None:
        self._steps, self._deadline = 0, thread_time() + FILE_SECONDS if timed else math.inf
        self.keys = set()
        self._partial.clear()
        if self._held + len(self._answers) + len(self._names) > _MAX_HELD:
            self.release()

    def release(self, kept: int = 0) -> None:
        """Drops the answers, and the outlines too if they hold more than `kept` symbols and imports."""
        self._names.clear()
        self._answers.clear()
        if self._held > kept:
            for unit in filter(None, self._units.values()):
                unit.release()
            self._units.clear()
            self._held = 0

    def rest(self) -> None:
        """At the end of a sync."""
        self.release(_MAX_HELD_AT_REST)

    def take(self, path: str) -> Unit | None:
        """The outline that is about to be replaced."""
        unit = self._load(path)
        self._held -= _size(self._units.pop(path))
        return unit

    def keep(self, unit: Unit) -> None:
        if self._held < _MAX_HELD // 2:
            self._units[unit.path] = unit
            self._held += _size(unit)
        else:
            unit.release()

    def remember(self, key: Hashable, compute: Callable[..., T], *arguments: object) -> T | None:
        """Computes an answer once, with the look-ups behind it. A circular question gets None."""
        known = self._answers.get(key)
        if known is not None:
            self.keys.update(known[1])
            return known[0]  # type: ignore[no-any-return]
        if (
            key in self._pending
            or (self._partial and key in self._partial)
            or len(self._pending) > _MAX_DEPTH
        ):
            self.cuts += 1
            return self._partial.get(key)
        self.step()
        outer, cuts = self.keys, self.cuts
        inner = self.keys = set()
        self._pending.add(key)
        try:
            answer = compute(*arguments)
        finally:
            self._pending.discard(key)
            outer |= inner
            self.keys = outer
        # An answer that met a cycle depends on where the question began, so other files must not see it.
        if self.cuts == cuts:
            self._answers[key] = answer, tuple(inner)
        else:
            self._partial[key] = answer
        return answer

    def has_file(self, path: str) -> bool:
        self.keys.add(path_key(path))
        return path in self._file_ids

    def has_folder(self, path: str) -> bool:
        self.keys.add(path_key(path))
        return path in self._folders

    def files_named(self, name: str) -> list[str]:
        self.keys.add(file_name_key(name))
        return self._by_file_name.get(name, [])

    def ending_in(self, name: str) -> list[str]:
        return [path for path in self.files_named(name.rpartition("/")[2]) if f"/{path}".endswith(f"/{name}")]

    def nearest(self, paths: list[str], user: Unit) -> Unit | None:
        return self.first(*sorted(paths, key=lambda path: (-shared_depth(path, user.path), path.count("/"))))

    def files_ending(self, folder: str, name: str) -> list[str]:
        """Those of that name in any folder of that name. Fewer edits affect this than `files_named`."""
        self.keys.add(file_name_key(f"{folder}/{name}"))
        return [path for path in self._by_file_name.get(name, ()) if path.endswith(f"/{folder}/{name}")]

    def files_in(self, folder: str) -> list[str]:
        self.keys.add(listing_key(folder))
        return self._by_folder.get(folder, [])

    def unit(self, path: str) -> Unit | None:
        self.keys.add(path_key(path))
        return self._load(path) if path in self._file_ids else None

    def first(self, *paths: str) -> Unit | None:
        return next(filter(None, map(self.unit, paths)), None)

    def text(self, path: str) -> str:
        """A manifest's text. Its ending must be among its language's `manifests`."""
        return (self._text(path) or "") if self.has_file(path) else ""

    def folders_by_name(self, manifest: str, name_in: Callable[[str], object]) -> dict[str, str]:
        """The folders that hold such a file, by the name that its text gives them."""

        def read_all() -> dict[str, str]:
            paths = sorted(self.files_named(manifest), key=len, reverse=True)
            return {
                name: p.rpartition("/")[0] for p in paths if isinstance(name := name_in(self.text(p)), str)
            }

        return self.remember(("manifests", manifest), read_all) or {}

    def named_in_code(self, name: str, home: str) -> list[int]:
        return [node for node in self.named(name, home) if not is_test(self.path_of(node))]

    def named(self, name: str, home: str) -> list[int]:
        """The nodes published under a name, in the order of their paths. A home ending in `.` takes any owner."""
        self.keys.add(name_key(name, home))
        nodes = self._names.get((name, home))
        if nodes is None:
            last = home + "\U0010ffff" if home.endswith(".") else home
            query = "SELECT node FROM names WHERE name = ? AND home BETWEEN ? AND ?"
            nodes = [node for (node,) in self._db.execute(query, (name, home, last))]
            if len(nodes) > 1:
                nodes.sort(key=self.path_of)
            self._names[name, home] = nodes
        return nodes

    def path_of(self, node: int) -> str:
        return self._paths[node >> SLOT_BITS]

    def module_id(self, path: str) -> int:
        return self._file_ids[path] << SLOT_BITS | MODULE_SLOT

    def definitions(self, nodes: list[int]) -> list[Def]:
        """In the order of their paths, then of their places in the file."""
        found: list[Def] = []
        for path, group in groupby(nodes, self.path_of):
            if unit := self._load(path):
                own = [unit.by_id[node] for node in group]
                found += sorted(own, key=attrgetter("position")) if len(own) > 1 else own
                self.keys.add(own[0].key)
        return found

    def _load(self, path: str) -> Unit | None:
        if path not in self._units:
            unit = self._units[path] = read_unit(self._db, path, self._file_ids[path])
            self._held += _size(unit)
        return self._units[path]

    @cached_property
    def _paths(self) -> dict[int, str]:
        return dict(zip(self._file_ids.values(), self._file_ids, strict=True))

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._file_ids)

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        return self._grouped(2)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return self._grouped(0)

    def _grouped(self, part: int) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in sorted(self._file_ids):
            groups.setdefault(path.rpartition("/")[part], []).append(path)
        return groups
