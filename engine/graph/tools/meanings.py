"""What a name means on each line of a file. Edges say only what was found; this also says what was not."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ctxdeck.engine.graph.resolution.project import Project, TimeLimitError
from ctxdeck.engine.graph.resolution.units import Def, Unit
from ctxdeck.engine.graph.resolution.values import (
    OUTSIDE,
    Choice,
    Either,
    Instance,
    Outside,
    Package,
    Record,
    Returns,
    Space,
    Super,
    Value,
    Written,
    defs_of,
)
from ctxdeck.engine.graph.resolving import FileResolver
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax.facts import AWAIT, CALL, THIS, Call, Expr, Link, Reference
from ctxdeck.engine.syntax.links import spelled_modules
from ctxdeck.engine.syntax.scopes import TYPE_KINDS

Status = Literal["resolved", "outside", "unknown"]

MAX_TYPES = 64


class Meaning(NamedTuple):
    line: int
    status: Status
    nodes: tuple[int, ...] = ()
    paths: tuple[str, ...] = ()
    """The files of the symbols or the module that it means."""
    kind: str = ""
    is_import: bool = False
    use: Call | Reference | Link | None = None

    @property
    def expr(self) -> Expr:
        return _expression(self.use) if isinstance(self.use, Call | Reference) else ()


class Receiver(NamedTuple):
    """What is known of the value before the dot."""

    state: Literal["unknown", "ours", "outside", "outside_result", "module", "literal"]
    types: frozenset[int] = frozenset()
    """The project's types that it may have, with their bases."""
    outside_type: Outside | None = None


def file_ids(view: View) -> dict[str, int]:
    return view.memo.get("file ids", lambda: dict(view.rows("SELECT path, id FROM files")))


class Meanings:
    """For one answer."""

    def __init__(self, view: View, project: Project | None = None) -> None:
        self.project = project or Project(view.db, view.index.project.name, file_ids(view), view.index.text)
        # Outlines are full of cycles, which the collector would find during some later answer.
        view.cleanup.callback(self.project.release)
        self._files = FileResolver(view.db, self.project)
        self._resolver = self._files.resolver
        self._cut_short: set[str] = set()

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
        found = self._definition(node)
        return self._resolver.members.lineage(found)[1:] if found else []

    def owner(self, member: Node) -> Def | None:
        found = self._definition(member)
        return found and self._resolver.members.holder(found)

    def lineage(self, holder: Def) -> list[int]:
        return [one.id for one in self._resolver.members.lineage(holder) if isinstance(one, Def)]

    def has_member(self, holder: Def, name: str) -> bool | None:
        """None if a base from outside the project may have it."""
        found = self._resolver.member(Instance(holder), name)
        return None if isinstance(found, Outside) else found is not None

    def receiver(self, path: str, meaning: Meaning) -> Receiver:
        resolver, unit, expr = self._resolver, self.project.unit(path), meaning.expr[:-1]
        if not (unit and expr and meaning.use):
            return Receiver("unknown")
        self.project.start_file()
        scope = unit.scope(meaning.use.scope)
        value = resolver.settle(resolver.evaluate(expr, unit, scope))
        if isinstance(value, Unit | Package | Space):
            return Receiver("module")
        if isinstance(value, Outside | Returns):
            # A result is named after its function, which says what it is only if that is a class and no macro.
            expr = expr[:-1] if expr[-1] == AWAIT else expr
            is_class = len(expr) == 2 and expr[0][0].isupper() and not unit.language.headers
            is_untyped = expr[-1] == CALL and value == Outside(expr[-2]) and not is_class
            if is_untyped or (value == OUTSIDE and CALL in expr and not is_class):
                return Receiver("outside_result")
            return Receiver("outside", outside_type=value if isinstance(value, Outside) else None)
        values: list[Value] = [value]
        types, is_open = set[int](), False
        for each in itertools.islice(values, MAX_TYPES):
            if isinstance(each, Written):
                return Receiver("literal")
            if isinstance(each, Record) and meaning.expr[-1] in each.names:
                return Receiver("outside")
            is_open |= each is None
            if isinstance(each, Either):
                values += each.values
            elif holder := each.of if isinstance(each, Instance | Super) else next(iter(defs_of(each)), None):
                is_open |= holder.kind not in TYPE_KINDS
                types.update(self.lineage(holder))
                values += [resolver.types.unaliased(each)] * (holder.kind in ("alias", "type_parameter"))
        return Receiver("unknown" if is_open else "ours", frozenset(types))

    def source_of(self, path: str, meaning: Meaning) -> str | None:
        """The module, as the file spells it, that the first name of a use is imported from. Empty if it is ours."""
        unit, link = self.project.unit(path), meaning.use
        if unit and not isinstance(link, Link):
            link = next(iter(unit.links.get(meaning.expr[0], ())), None)
        if not unit or not isinstance(link, Link):
            return None
        is_ours = isinstance(self._resolver.evaluate(link.value[:1], unit, None), Unit)
        return "" if is_ours else "".join(spelled_modules([link], unit.language))

    def is_read(self, path: str, line: int, *, is_in_string: bool) -> bool:
        """Whether each use on the line is sure to have a meaning. After an error, code may look like a string."""
        unit = self.project.unit(path)
        if unit is None or path in self._cut_short:
            return False
        if any(is_in_string or first <= line <= last for first, last in unit.outline.errors):
            return False
        return not (unit.language.embedded or unit.language.bare_strings or unit.language.grammar[0] == ".")

    def of_path(self, path: str, scope: Node | None, names: Sequence[str]) -> Meaning:
        """What a dotted name would mean if it were code. What a local variable holds is not known."""
        unit, around = self.project.unit(path), scope and self._definition(scope)
        assert unit
        root = THIS if around and names[0] in ("self", "this", "cls") else names[0]
        scopes = (unit, *(around.outward() if around else ()))
        is_declared = any(root in (one.links or ()) or root in one.children for one in scopes)
        is_declared |= bool(unit.language.namespaces) and root[0].isupper()
        if root != THIS and (not is_declared or (scope and root in scope.parameters)):
            return Meaning(0, "unknown")
        value = self._resolver.evaluate((root, *names[1:-1]), unit, around)
        return self._meaning(
            0, self._resolver.select(value, names[-1], unit)[1] if names[1:] else value, unit
        )

    def of_full_name(self, path: str, names: Sequence[str]) -> Meaning:
        """What a name means that starts with a module's full name."""
        self.project.start_file()
        resolver, unit = self._resolver, self.project.unit(path)
        assert unit
        for length in (0,) if unit.language.namespaces else range(len(names) - 1, 0, -1):
            module = resolver.rules(unit).module(".".join(names[:length]), unit)
            if isinstance(module, Unit | Space):
                holder = resolver.walk(module, names[length:-1], unit)
                meant = self._meaning(0, resolver.select(holder, names[-1], unit)[1], unit)
                if meant.status == "resolved" or isinstance(holder, Unit):
                    return meant._replace(status="resolved")
                break
        return Meaning(0, "unknown")

    def is_taken_from(self, path: str, meaning: Meaning, module: str) -> bool:
        """Whether a use imports its name from a file, or reads it as a member of that file."""
        resolver, unit, use = self._resolver, self.project.unit(path), meaning.use
        assert unit
        assert use
        if not isinstance(use, Link) and len(meaning.expr) == 1:
            use = next(iter(unit.links.get(meaning.expr[0], ())), use)
        expr = (use.value if isinstance(use, Link) else meaning.expr)[:-1]
        source = resolver.evaluate(expr, unit, unit.scope(use.scope)) if expr else None
        return isinstance(source, Unit) and source.path == module

    def _definition(self, node: Node) -> Def | None:
        self.project.start_file()
        unit = self.project.unit(node.file_path)
        return unit.by_id.get(node.id) if unit else None

    def has_outside_base(self, node: Node) -> bool:
        return any(isinstance(one, Outside) for one in self.bases(node))

    def _of_name(self, path: str, name: str) -> Iterator[Meaning]:
        unit = self.project.unit(path)
        try:
            sites = self._files.sites(path, (name,)) if unit else []
        except TimeLimitError:
            sites = []
            self._cut_short.add(path)
        for site in sites:
            use = site.use
            # A local variable stands for its value, so a call of one may bear another name.
            is_written_so = isinstance(use, Link) or name == site.name == _expression(use)[-1]
            if unit and site.line and is_written_so:
                meaning = self._meaning(site.line, _as_used(site.value, use, unit), unit)
                yield meaning._replace(kind=site.kind, is_import=isinstance(use, Link), use=use)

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


def _as_used(value: Value, use: Call | Reference | Link, unit: Unit) -> Value:
    """In Java, a field and a method may have one name."""
    if not isinstance(value, Choice) or not unit.language.overloads or isinstance(use, Link):
        return value
    if value.variable and not (isinstance(use, Call) and value.functions):
        return Choice((value.variable,), value.sure)
    return Choice(tuple(value.functions), value.sure) if value.variable else value


def _expression(use: Call | Reference) -> Expr:
    return use.callee if isinstance(use, Call) else use.expr
