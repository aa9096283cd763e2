"""The project as it is now, with what a diff took away put back.

A line that resolves here and not in the real project is one that the diff broke.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ctxdeck.engine.graph.changes.versions import Version
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.resolution.project import Project, read_unit
from ctxdeck.engine.graph.resolution.units import FIRST_SYMBOL_SLOT, Unit, plain_name
from ctxdeck.engine.graph.tools.formatting import grouped
from ctxdeck.engine.graph.tools.meanings import file_ids
from ctxdeck.engine.graph.tools.view import View
from ctxdeck.engine.syntax import facts
from ctxdeck.engine.syntax.facts import Link, Outline, Symbol


class RestoredProject(Project):
    def __init__(self, view: View, old_versions: Sequence[Version]) -> None:
        ids = dict(file_ids(view))
        self._outlines: dict[str, tuple[Outline, list[int]]] = {}
        self._restored_names: dict[str, list[tuple[str, int]]] = {}
        self.removed_symbols: dict[str, list[int]] = {}
        """By file: positions in its old outline. Those that are no longer exported count too."""
        self.removed_links: dict[str, list[Link]] = {}
        next_id = max(ids.values(), default=0) + 1
        for old in old_versions:
            if old.outline:
                if old.path not in ids:
                    ids[old.path], next_id = next_id, next_id + 1
                self._restore(
                    old.path, old.outline, read_unit(view.db, old.path, ids[old.path]), ids[old.path]
                )
        super().__init__(view.db, view.index.project.name, ids, view.index.text)

    def named(self, name: str, home: str) -> list[int]:
        nodes = super().named(name, home)
        restored = [
            node
            for own_home, node in self._restored_names.get(name, ())
            if node not in nodes and (own_home.startswith(home) if home.endswith(".") else own_home == home)
        ]
        return sorted([*nodes, *restored], key=self.path_of) if restored else nodes

    def _load(self, path: str) -> Unit | None:
        if path in self._outlines and path not in self._units:
            self._units[path] = Unit(path, self._file_ids[path], *self._outlines[path])
        return super()._load(path)

    def _restore(self, path: str, old: Outline, current: Unit | None, file_id: int) -> None:
        """What is put back follows what is there, so that the file's stored uses still fit."""
        outline = current.outline if current else replace(old, symbols=[], links=[])
        symbols, slots = list(outline.symbols), list(current.slots) if current else []
        present = grouped(range(len(symbols)), lambda position: _identity(outline.symbols[position]))
        positions, removed = {-1: -1}, self.removed_symbols.setdefault(path, [])
        for old_position, symbol in enumerate(old.symbols):
            symbol = replace(symbol, parent=positions[symbol.parent])
            # Namesakes are paired in order, and the last stands for any that went.
            namesakes = present.get(_identity(symbol), [len(symbols)])
            position = positions[old_position] = namesakes.pop(0) if namesakes[1:] else namesakes[0]
            if position < len(symbols) and symbol.bases:
                bases = tuple(dict.fromkeys((*symbols[position].bases, *symbol.bases)))
                symbols[position] = replace(symbols[position], bases=bases)
            if position == len(symbols):
                symbols.append(symbol)
            elif symbol.flags & ~symbols[position].flags & facts.EXPORTED:
                symbols[position] = replace(symbols[position], flags=symbols[position].flags | facts.EXPORTED)
            else:
                continue
            removed.append(old_position)
        first_free = max(slots, default=FIRST_SYMBOL_SLOT - 1) + 1
        slots += range(first_free, first_free + len(symbols) - len(slots))
        bound = set(map(_binding, outline.links))
        # Line 0 marks a link as one that the file's text does not have.
        links = [replace(link, scope=positions[link.scope], line=0, name_line=0) for link in old.links]
        links = self.removed_links[path] = [link for link in links if _binding(link) not in bound]
        self._outlines[path] = replace(outline, symbols=symbols, links=[*outline.links, *links]), slots
        unit, is_global = Unit(path, file_id, *self._outlines[path]), rules_of(outline.language).is_global
        for name, home, node in unit.published(lambda each: False, is_global, fields=False):
            self._restored_names.setdefault(name, []).append((home, node))


def _identity(symbol: Symbol) -> tuple[int, str, str]:
    return symbol.parent, symbol.name, plain_name(symbol.owner)


def _binding(link: Link) -> object:
    return link.name, link.scope, link.exported, link.name in ("", facts.WILDCARD) and link.value
