"""Types that a diff took a base from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxdeck.engine.graph.changes.comparing import SymbolChange, new_names, nodes_of
from ctxdeck.engine.graph.changes.findings import Findings
from ctxdeck.engine.graph.changes.users import first_uses
from ctxdeck.engine.graph.resolution.units import Def
from ctxdeck.engine.graph.resolution.values import Outside
from ctxdeck.engine.graph.tools.meanings import Meanings
from ctxdeck.engine.graph.tools.nodes import Node
from ctxdeck.engine.graph.tools.walking import with_sources


class LostBases(NamedTuple):
    change: SymbolChange
    node: Node
    bases: list[Def | Outside]
    """The nearest first."""

    @property
    def cause(self) -> str:
        return f"{self.node.title} no longer extends {self.bases[0].name}"

    @property
    def members(self) -> list[Def]:
        holders = [one for one in self.bases if isinstance(one, Def)]
        return [found[0] for one in holders for found in one.children.values()]


def lost_bases(findings: Findings, before: Meanings, changes: Sequence[SymbolChange]) -> Iterator[LostBases]:
    """A base that was renamed or moved is not lost, nor is one that is now inherited through another."""
    successors = new_names(changes)
    for change in changes:
        if change.old and change.new and set(change.old.symbol.bases) - set(change.new.symbol.bases):
            for node in nodes_of(findings.view, change)[:1]:
                kept = findings.meanings.bases(node)
                places, names = set(map(_place, kept)), {one.name for one in kept}
                lost = [
                    one
                    for one in before.bases(node)
                    if _place(one) not in places and successors.get(one.name) not in names
                ]
                if lost:
                    yield LostBases(change, node, lost)


def check_uses_as_base(findings: Findings, lost: LostBases) -> None:
    """Any of its values may be passed, caught or tested as the base."""
    view, node = findings.view, lost.node
    cause = f"{lost.cause}, and its uses as one were not checked"
    findings.add(
        [node.site, *first_uses(view, with_sources(view, node, "INHERITS"))], cause, lost.change.source
    )


def _place(base: Def | Outside) -> tuple[str, str]:
    """Python's `Dict` is its `dict`."""
    return (base.unit.path, base.name) if isinstance(base, Def) else ("", base.name.lower())
