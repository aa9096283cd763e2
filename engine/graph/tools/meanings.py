"""What a name means on each line of a file. Edges say only what was found; this also says what was not."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ctxdeck.engine.graph.resolution.project import Project, TimeLimitError
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import Choice, Outside, Package, Returns, Space, Value, defs_of
from ctxdeck.engine.graph.resolving import FileResolver
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax.facts import Call, Expr, Link, Reference

Status = Literal["resolved", "outside", "unknown"]


class Meaning(NamedTuple):
    line: int
    status: Status
    nodes: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()
    """The files of the symbols or the module that it means."""
    kind: str = ""
    is_import: bool = False


def file_ids(view: View) -> dict[str, int]:
    return view.memo.get("file ids", lambda: dict(view.rows("SELECT path, id FROM files")))


class Meanings:
    """For one answer."""

    def __init__(self, view: View, project: Project | None = None) -> None:
        self.project = project or Project(view.db, view.index.project.name, file_ids(view), view.index.text)
        self._files = FileResolver(view.db, self.project)
        self._resolver = self._files.resolver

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
        self.project.start_file()
        value = self._resolver.rules(unit).follow(link, unit)
        return self._meaning(link.name_line or link.line, value, unit)._replace(is_import=True)

    def bases(self, node: Node) -> list[Def | Outside]:
        """All of them, in the order in which members are looked for."""
        self.project.start_file()
        unit = self.project.unit(node.file_path)
        found = unit.by_id.get(node.id) if unit else None
        return self._resolver.members.lineage(found)[1:] if found else []

    def has_outside_base(self, node: Node) -> bool:
        return any(isinstance(one, Outside) for one in self.bases(node))

    def _of_name(self, path: str, name: str) -> Iterator[Meaning]:
        unit = self.project.unit(path)
        try:
            sites = self._files.sites(path, (name,)) if unit else []
        except TimeLimitError:
            sites = []
        for site in sites:
            use = site.use
            # A local variable stands for its value, so a call of one may bear another name.
            is_written_so = isinstance(use, Link) or name == site.name == _expression(use)[-1]
            if unit and site.line and is_written_so:
                meaning = self._meaning(site.line, site.value, unit)
                yield meaning._replace(kind=site.kind, is_import=isinstance(use, Link))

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


def _expression(use: Call | Reference) -> Expr:
    return use.callee if isinstance(use, Call) else use.expr
