"""What a name means on each line of a file. Edges say only what was found; this also says what was not."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import msgpack

from ctxdeck.engine.graph.resolution.project import Project
from ctxdeck.engine.graph.resolution.resolver import Resolver
from ctxdeck.engine.graph.resolution.units import SLOT_BITS, Unit
from ctxdeck.engine.graph.resolution.values import Choice, Outside, Package, Returns, Space, Value, defs_of
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax.facts import Link, Uses

Status = Literal["resolved", "outside", "unknown"]


class Meaning(NamedTuple):
    line: int
    status: Status
    nodes: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()
    """The files of the symbols or the module that it means."""
    is_import: bool = False


def file_ids(view: View) -> dict[str, int]:
    return view.memo.get("file ids", lambda: dict(view.rows("SELECT path, id FROM files")))


class Meanings:
    """For one answer."""

    def __init__(self, view: View, project: Project | None = None) -> None:
        self._view = view
        self.project = project or Project(view.db, view.index.project.name, file_ids(view), view.index.text)
        self._resolver = Resolver(self.project)

    def by_line(self, path: str, name: str) -> dict[int, list[Meaning]]:
        """Of the calls, references and imports that are written with this name. Local variables have none."""
        grouped: dict[int, list[Meaning]] = {}
        for meaning in self._of_name(path, name):
            grouped.setdefault(meaning.line, []).append(meaning)
        return grouped

    def links(self, path: str) -> list[Link]:
        unit = self.project.unit(path)
        return unit.outline.links if unit else []

    def of_link(self, path: str, link: Link) -> Meaning:
        unit = self.project.unit(path)
        assert unit
        value = self._resolver.rules(unit).follow(link, unit)
        return self._meaning(link.line, value, unit)._replace(is_import=True)

    def has_outside_base(self, node: Node) -> bool:
        unit = self.project.unit(node.file_path)
        found = unit.by_id.get(node.id) if unit else None
        return found is not None and self._resolver.members.has_outside_base(found)

    def _of_name(self, path: str, name: str) -> Iterator[Meaning]:
        self.project.start_file()
        unit = self.project.unit(path)
        if unit is None:
            return
        for link in unit.outline.links:
            if link.line and name in (link.name, link.value[-1]):
                yield self.of_link(path, link)
        ((stored,),) = self._view.rows("SELECT uses FROM uses WHERE file = ?", unit.base >> SLOT_BITS)
        for call in msgpack.decode(stored, type=Uses).calls:
            if call.name == name == call.callee[-1]:
                value = self._resolver.rules(unit).callee(call, unit, unit.scope(call.scope))
                yield self._meaning(call.line, value, unit)

    def _meaning(self, line: int, value: Value, user: Unit) -> Meaning:
        if defs := defs_of(value):
            status: Status = "unknown" if isinstance(value, Choice) and not value.sure else "resolved"
            return Meaning(line, status, tuple(one.id for one in defs), tuple(one.unit.path for one in defs))
        if isinstance(value, Unit):
            return Meaning(line, "resolved", (value.module_id,), (value.path,))
        if isinstance(value, Package):
            return Meaning(line, "resolved", (), tuple(self.project.files_in(value.folder)))
        if isinstance(value, Space) and (paths := self._resolver.rules(user).files_of(value)):
            return Meaning(line, "resolved", (), tuple(paths))
        if isinstance(value, Outside | Space | Returns):
            return Meaning(line, "outside")
        return Meaning(line, "unknown" if value is None else "resolved")
