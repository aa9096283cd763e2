"""The aspects that say how the parts depend on each other. Only resolved edges count."""

import functools
import math
from collections import Counter, defaultdict

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.architecture.algorithms import communities, cyclic_groups, levels
from ctxdeck.engine.graph.architecture.selection import AspectItem, Listing, Selection
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.formatting import some
from ctxdeck.engine.graph.tools.view import EACH, listed
from ctxdeck.engine.syntax.languages import language_of

NAMES_IN_A_LAYER = 12
FILES_IN_A_CLUSTER = 4
STEPS_IN_A_CYCLE = 8


def boundaries(selection: Selection, limit: int) -> Listing:
    entries = [
        AspectItem(f"{source} -> {target} {count:,}", {"from": source, "to": target, "edges": count})
        for (source, target), count in selection.boundaries.most_common()
    ]
    return Listing("Boundaries, with calls, imports and subtypes across each", entries)


def layers(selection: Selection, limit: int) -> Listing:
    """Where packages use each other in a circle, the lightest dependency is overlooked."""
    counts = selection.boundaries
    surplus = Counter({pair: count - counts[pair[1], pair[0]] for pair, count in counts.items()})
    by_level = defaultdict(list)
    for name, level in sorted(levels(pair for pair, count in surplus.most_common() if count > 0).items()):
        by_level[level].append(name)
    entries = [
        AspectItem(f"{level}: {some(names, NAMES_IN_A_LAYER)}", {"level": level, "packages": names})
        for level, names in sorted(by_level.items(), reverse=True)
    ]
    return Listing("Layers, each mainly using those below", entries)


def clusters(selection: Selection, limit: int) -> Listing:
    weights: dict[tuple[str, str], float] = defaultdict(float)
    degree: Counter[str] = Counter()
    for source, target, _, count in selection.links:
        weights[source, target] += math.sqrt(count)
        degree.update({source: count, target: count})
    entries = []
    for members in sorted(communities(weights), key=lambda members: (-len(members), min(members))):
        inner = sum(
            count for source, target, _, count in selection.links if source in members and target in members
        )
        cohesion = round(2 * inner / sum(degree[path] for path in members), 2)
        files = sorted(members, key=lambda path: (-degree[path], path))
        text = f"{counted(len(files), 'file')}, cohesion {cohesion:.0%}: {some(files, FILES_IN_A_CLUSTER)}"
        entries.append(AspectItem(text, {"files": files, "cohesion": cohesion}))
    return Listing("Clusters of files that use each other", entries)


def cycles(selection: Selection, limit: int) -> Listing:
    entries = [*_import_cycles(selection), *_call_cycles(selection)]
    return Listing("Cycles, with one way round each", entries)


def _import_cycles(selection: Selection) -> list[AspectItem]:
    imports = (
        (source, target)
        for source, target, kind, _ in selection.links
        if kind == "IMPORTS" and not rules_of(language_of(source)).declares_module(source, target)
    )
    return [_cycle("imports", "file", members, way) for members, way in cyclic_groups(imports)]


def _call_cycles(selection: Selection) -> list[AspectItem]:
    view = selection.view
    calls = view.rows(
        "SELECT DISTINCT a.id, b.id FROM nodes a CROSS JOIN edges e ON e.source = a.id AND e.type = 'CALLS'"
        f" CROSS JOIN nodes b ON b.id = e.target WHERE a.file_path IN {EACH} AND e.confidence = 'resolved'"
        " AND a.id != b.id ORDER BY a.file_path, a.start_line, b.file_path, b.start_line",
        listed(selection.code),
    )
    node = functools.cache(view.node)
    entries = []
    for members, way in cyclic_groups(calls, lambda one: node(one).place):
        handles = [view.cite(node(one)).handle for one in members]
        titles = [node(one).title for one in way[1:]]
        entries.append(_cycle("calls", "function", handles, [handles[0], *titles]))
    return entries


def _cycle(kind: str, noun: str, members: list[str], way: list[str]) -> AspectItem:
    text = f"{kind} among {counted(len(members), noun)}: {some(way, STEPS_IN_A_CYCLE, ' -> ')}"
    return AspectItem(text, {"kind": kind, "members": members, "example": way})
