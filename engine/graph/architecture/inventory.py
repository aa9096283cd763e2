"""The aspects that count and list what is there."""

import re
from collections import Counter

import msgspec

from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.architecture.selection import AspectItem, Listing, Selection
from ctxdeck.engine.graph.resolution.languages import rules_of
from ctxdeck.engine.graph.tools.formatting import metadata_of, some
from ctxdeck.engine.graph.tools.nodes import CALLABLES, PLACES, TYPES, Node, sql_list
from ctxdeck.engine.graph.tools.view import EACH, listed

FILES_IN_A_FOLDER = 8


def languages(selection: Selection, limit: int) -> Listing:
    files, lines = Counter(record.language for record in selection.files), Counter[str]()
    for record in selection.files:
        lines[record.language] += record.lines
    entries = [
        AspectItem(
            f"{name} {files[name]:,} ({count:,})", {"language": name, "files": files[name], "lines": count}
        )
        for name, count in lines.most_common()
    ]
    return Listing("Languages, with files (lines)", entries, inline=True)


def structure(selection: Selection, limit: int) -> Listing:
    query = f"SELECT label, count(*) FROM nodes WHERE file_path IN {EACH} GROUP BY 1 ORDER BY 2 DESC, 1"
    rows = selection.view.rows(query, selection.paths)
    entries = [AspectItem(f"{label} {count:,}", {"label": label, "count": count}) for label, count in rows]
    return Listing("Structure", entries, inline=True)


def packages(selection: Selection, limit: int) -> Listing:
    wanted = f"file_path IN {EACH} AND +label NOT IN {sql_list(PLACES)}"
    query = f"SELECT file_path, count(*) FROM nodes WHERE {wanted} GROUP BY 1"
    symbols = Counter(dict.fromkeys(sorted(selection.package_of.values()), 0))
    for path, count in selection.view.rows(query, listed(selection.code)):
        symbols[selection.package_of[path]] += count
    files = Counter(selection.package_of.values())
    users, used = (Counter(pair[end] for pair in selection.boundaries) for end in (1, 0))
    entries = []
    for name, count in symbols.most_common():
        size = f"{files[name]:,} files, " * (files[name] > 1) + counted(count, "symbol")
        data = {"name": name, "files": files[name], "symbols": count}
        data |= {"fan_in": users[name], "fan_out": used[name]}
        entries.append(AspectItem(f"{name} {size}; used by {users[name]}, uses {used[name]}", data))
    return Listing("Packages, without tests", entries)


def entry_points(selection: Selection, limit: int) -> Listing:
    nodes = selection.view.nodes(
        f"is_entry_point AND NOT is_test AND +file_path IN {EACH}"
        " AND NOT EXISTS (SELECT 1 FROM edges WHERE source = n.id AND type = 'HANDLES')",
        selection.paths,
    )
    code = set(selection.code)
    nodes.sort(key=lambda node: node.file_path not in code)
    return Listing("Entry points", [_symbol(selection, node) for node in nodes[:limit]], len(nodes[limit:]))


def routes(selection: Selection, limit: int) -> Listing:
    view, code = selection.view, set(selection.code)
    nodes = view.nodes(f"label = 'Route' AND +file_path IN {EACH}", selection.paths)
    nodes.sort(key=lambda node: (node.is_test, node.file_path not in code))
    entries = []
    for node in nodes[:limit]:
        handlers = [view.cite(handler).handle for handler in view.sources(node, "HANDLES")]
        data = {**msgspec.to_builtins(view.cite(node)), "handlers": handlers}
        entries.append(AspectItem(f"{node.name} -> {', '.join(handlers) or node.location}", data))
    tests = sum(node.is_test for node in nodes)
    return Listing(
        "Routes" + f" ({tests:,} in tests, listed last)" * bool(tests), entries, len(nodes[limit:])
    )


def hotspots(selection: Selection, limit: int) -> Listing:
    rows = selection.view.rows(
        "SELECT n.id, count(DISTINCT a.id) FROM nodes n CROSS JOIN edges e ON e.target = n.id AND e.type = 'CALLS'"
        f" CROSS JOIN nodes a ON a.id = e.source WHERE n.file_path IN {EACH}"
        f" AND +n.label IN {sql_list((*CALLABLES, *TYPES))} AND e.confidence = 'resolved'"
        " AND a.is_test <= n.is_test GROUP BY n.id ORDER BY 2 DESC, n.file_path, n.start_line",
        listed(selection.code),
    )
    nodes, entries = selection.view.by_id(one for one, _ in rows[:limit]), []
    for one, callers in rows[:limit]:
        node = nodes[one]
        text, data = _symbol(selection, node)
        text += f": {counted(callers, 'caller')}" + f", complexity {node.complexity}" * bool(node.complexity)
        entries.append(AspectItem(text, {**data, "fan_in": callers, "complexity": node.complexity}))
    return Listing("Hotspots, by resolved callers outside tests", entries, len(rows[limit:]))


def dependencies(selection: Selection, limit: int) -> Listing:
    rows = selection.view.rows(
        "SELECT x.package, min(n.language), count(DISTINCT n.id) FROM nodes n CROSS JOIN external_imports x"
        f" ON x.source = n.id WHERE n.file_path IN {EACH} GROUP BY 1 ORDER BY 3 DESC, 1",
        listed(selection.code),
    )
    entries = []
    for name, language, files in rows:
        is_standard = bool(re.fullmatch(rules_of(language).standard_packages, name))
        entries.append(
            AspectItem(f"{name} {files:,}", {"package": name, "files": files, "standard": is_standard})
        )
    entries.sort(key=lambda entry: entry.data["standard"])
    return Listing("Dependencies, with importing files (standard library last)", entries, inline=True)


def file_tree(selection: Selection, limit: int) -> Listing:
    """The shallowest folders, as many as the limit allows, each with its own files."""
    totals: Counter[tuple[str, ...]] = Counter()
    own: dict[tuple[str, ...], list[str]] = {}
    for record in selection.files:
        *folders, name = record.path.split("/")
        own.setdefault(tuple(folders), []).append(name)
        totals.update(tuple(folders[:depth]) for depth in range(len(folders) + 1))
    shown = sorted(sorted(totals, key=lambda folder: (len(folder), -totals[folder], folder))[:limit])
    entries = []
    for folder in shown:
        names = sorted(own.get(folder, ()), key=lambda name: name.startswith("."))
        text = f"{' ' * len(folder)}{folder[-1] if folder else '.'}/ ({totals[folder]:,})"
        data = {"path": "/".join(folder), "total_files": totals[folder], "files": names}
        entries.append(AspectItem(f"{text} {some(names, FILES_IN_A_FOLDER)}".rstrip(), data))
    return Listing("File tree, with file counts", entries, len(totals) - len(shown))


def _symbol(selection: Selection, node: Node) -> AspectItem:
    symbol = selection.view.cite(node)
    return AspectItem(symbol.handle + metadata_of(symbol), msgspec.to_builtins(symbol))
