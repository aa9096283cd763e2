"""The part of the project that is being described, and the facts that several aspects need."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.explaining import not_indexed
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.records import FileRecord, Role

# A package that holds more of the code than this is described by its parts.
MAX_PACKAGE_SHARE = 0.4
MAX_FILES_AS_PARTS = 80


class AspectItem(NamedTuple):
    text: str
    data: dict[str, Any]


class Listing(NamedTuple):
    title: str
    entries: list[AspectItem]
    """At least as many as were asked for, if there are so many."""
    unlisted: int = 0
    inline: bool = False

    @property
    def total(self) -> int:
        return len(self.entries) + self.unlisted


def select_files(index: Index, path: str, is_inside: Callable[[str], bool]) -> tuple[str, list[FileRecord]]:
    """The folder and its files: all that is needed of the index, which can then be let go."""
    scope, records = index.project.relative(path.strip()), index.files
    files = [records[one] for one in sorted(records) if records[one].indexed and is_inside(one)]
    if scope and not files:
        raise not_indexed(index, scope)
    return scope, files


class Selection:
    def __init__(self, view: View, scope: str, files: list[FileRecord]) -> None:
        self.view = view
        self.scope = scope
        self.files = files
        self.paths = listed(record.path for record in self.files)

    @cached_property
    def code(self) -> list[str]:
        """Parsed files, without tests, examples and vendored code unless there is nothing else."""
        parsed = {path for (path,) in self.view.rows("SELECT file_path FROM nodes WHERE label = 'Module'")}
        records = [record for record in self.files if record.path in parsed]
        return [record.path for record in [one for one in records if one.role == Role.CODE] or records]

    @cached_property
    def package_of(self) -> dict[str, str]:
        """Each code file's package: a folder, or in a flat project the file itself."""
        packages: dict[str, str] = {}
        pending = [("", self.code)]
        for folder, paths in pending:
            if len(paths) <= MAX_PACKAGE_SHARE * len(self.code):
                packages.update(dict.fromkeys(paths, folder))
                continue
            below: dict[str, list[str]] = {}
            for path in paths:
                name, slash, _ = path.removeprefix(folder).partition("/")
                below.setdefault(name + slash if slash else "", []).append(path)
            own = below.pop("", [])
            flat = MAX_PACKAGE_SHARE * len(self.code) < len(own) <= MAX_FILES_AS_PARTS
            packages.update({path: path if flat else f"{folder or './'}*" for path in own})
            pending += [(folder + name, inner) for name, inner in below.items()]
        return packages

    @cached_property
    def links(self) -> list[tuple[str, str, str, int]]:
        """Sure edges between code files: the two paths, the type and how many."""
        rows = self.view.rows(
            "SELECT a.file_path, b.file_path, e.type, count(*) FROM nodes a CROSS JOIN edges e ON e.source = a.id"
            f" CROSS JOIN nodes b ON b.id = e.target WHERE a.file_path IN {EACH} AND a.file_path != b.file_path"
            " AND e.type IN ('CALLS', 'IMPORTS', 'INHERITS', 'IMPLEMENTS') AND e.confidence = 'resolved'"
            " AND NOT a.is_test GROUP BY 1, 2, 3",
            listed(self.code),
        )
        return [row for row in rows if row[1] in self.package_of]

    @cached_property
    def boundaries(self) -> Counter[tuple[str, str]]:
        counts: Counter[tuple[str, str]] = Counter()
        for source, target, _, count in self.links:
            if self.package_of[source] != self.package_of[target]:
                counts[self.package_of[source], self.package_of[target]] += count
        return counts
