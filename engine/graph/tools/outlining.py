"""The outline of a file or folder within a token budget."""

import bisect
import heapq
import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import NamedTuple

from ctxdeck.engine.api.graph import Symbol
from ctxdeck.engine.api.structure import CodeMap, CodeMapParams, FileOutline, OutlineEntry
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.graph.tools.centrality import centrality
from ctxdeck.engine.graph.tools.formatting import MAX_SIGNATURE_CHARS, kind_of, metadata_of, shortened, some
from ctxdeck.engine.graph.tools.nodes import CALLABLES, PLACES, TYPES, VALUES, Node, sql_list
from ctxdeck.engine.graph.tools.view import EACH, View, listed
from ctxdeck.engine.index.explaining import not_indexed
from ctxdeck.engine.index.records import Role
from ctxdeck.engine.tokens import estimate_tokens
from ctxdeck.engine.workspace.listing import parent_of

# No symbol's line is shorter, which bounds how many can fit.
MIN_LINE_TOKENS = 3
MAX_IMPORTS = 10
MAX_RANKED_FILES = 300
MAX_PLACES = 12
VALUE_CHARS = 80
# Of a symbol's score, what is left for the next one in its file, so that one file does not fill a folder's map.
SAME_FILE_DECAY = 0.9
SIDE_ROLE_WEIGHT = 0.1
PRIVATE_WEIGHT = 0.3
_BASE_IMPORTANCE = {**dict.fromkeys(TYPES, 0.5), **dict.fromkeys(CALLABLES, 0.3), "Route": 0.5}


class _Candidate(NamedTuple):
    path: str
    start: int
    name: str
    id: int
    parent: int
    label: str
    visibility: str | None
    lines: int
    is_test: int


def outline(view: View, params: CodeMapParams) -> tuple[CodeMap, str]:
    scope = view.index.project.relative(params.path.strip())
    inside = view.text.path_matcher(params.path)
    records = view.index.files
    paths = sorted(
        path for path in ([scope] if scope in records else filter(inside, records)) if records[path].indexed
    )
    if not paths and scope:
        raise not_indexed(view.index, scope)
    return _Outliner(view, scope, paths, params.max_tokens).outline()


class _Outliner:
    def __init__(self, view: View, scope: str, paths: list[str], budget: int) -> None:
        self._view = view
        self._scope = scope
        self._paths = paths
        self._budget = budget
        self._one_file = len(paths) == 1
        self._is_partial = len(paths) > MAX_RANKED_FILES and view.is_large
        self._candidates = self._load_candidates(self._most_imported() if self._is_partial else paths)
        self._nodes: dict[int, Node] = {}

    def outline(self) -> tuple[CodeMap, str]:
        """With signatures if they fit, else names alone, else the most central symbols."""
        if self._one_file and not self._candidates:
            return self._headings(self._paths[0])
        most = self._budget // MIN_LINE_TOKENS
        if len(self._candidates) <= most:
            self._nodes = self._view.by_id(one.id for one in self._candidates)
            for signatures in (True, False):
                if self._fits(self._text(self._nodes, signatures=signatures)):
                    return self._result(self._nodes, signatures=signatures)
        ranked = self._ranked() if self._scope else self._view.memo.get("map", self._ranked)
        self._nodes = self._view.by_id(ranked[:most])
        count = self._most(len(self._nodes), lambda count: self._text(ranked[:count], signatures=False))
        return self._result(ranked[:count], signatures=False)

    def _fits(self, text: str) -> bool:
        return estimate_tokens(text) <= self._budget

    def _most(self, count: int, render: Callable[[int], str]) -> int:
        return bisect.bisect_left(range(1, count + 1), True, key=lambda n: not self._fits(render(n)))

    def _most_imported(self) -> list[str]:
        """Ranking every symbol of a large folder would take minutes. Among equals the longer file wins."""
        query = (
            "SELECT file_path, (SELECT count(*) FROM edges WHERE target = n.id AND type = 'IMPORTS')"
            " FROM nodes n WHERE label = 'Module'"
        )
        importers = self._view.memo.get("importers", lambda: dict(self._view.rows(query)))
        records = self._view.index.files
        return heapq.nlargest(
            MAX_RANKED_FILES,
            filter(importers.__contains__, self._paths),
            key=lambda path: (records[path].role == Role.CODE, importers[path], records[path].lines),
        )

    def _load_candidates(self, paths: list[str]) -> list[_Candidate]:
        """A folder's map leaves out fields, and what is local to a function."""
        brief = f"AND n.label != 'Field' AND (p.label NOT IN {sql_list(CALLABLES)} OR n.label = 'Route')"
        rows = self._view.rows(
            "SELECT n.file_path, n.start_line, n.name, n.id, n.parent_id, n.label, n.visibility,"
            " n.end_line - n.start_line, n.is_test FROM nodes n CROSS JOIN nodes p ON p.id = n.parent_id"
            f" WHERE n.file_path IN {EACH} AND +n.label NOT IN {sql_list(PLACES)} {'' if self._one_file else brief}"
            " AND NOT n.assigned AND NOT (n.is_test AND n.label IN ('Field', 'Route'))",
            listed(paths),
        )
        return sorted(map(_Candidate._make, rows))

    def _ranked(self) -> list[int]:
        """Ids, most central first, but each after the symbols that enclose it."""
        scores = centrality(self._view, (one.id for one in self._candidates))
        by_file = []
        for path, group in itertools.groupby(self._candidates, lambda one: one.path):
            weight = 1 if self._view.index.files[path].role == Role.CODE else SIDE_ROLE_WEIGHT
            scored = sorted(
                (-(SIDE_ROLE_WEIGHT if one.is_test else weight) * _importance(one, scores[one.id]), one)
                for one in group
            )
            by_file.append([(score * SAME_FILE_DECAY**rank, one) for rank, (score, one) in enumerate(scored)])
        parents = {one.id: one.parent for one in self._candidates}
        ranked: dict[int, None] = {}
        for _, one in heapq.merge(*by_file, key=lambda entry: entry[0]):
            chain = [one.id]
            while parents[chain[-1]] in parents and parents[chain[-1]] not in ranked:
                chain.append(parents[chain[-1]])
            ranked.update(dict.fromkeys(reversed(chain)))
        return list(ranked)

    def _grouped(self, ids: Collection[int]) -> dict[str, list[tuple[Node, int]]]:
        files: dict[str, list[tuple[Node, int]]] = {}
        records, nodes = self._view.index.files, (self._nodes[one] for one in ids)
        for node in sorted(nodes, key=lambda node: (records[node.file_path].role, node.place)):
            depth, outer = 0, node
            while outer.parent_id in self._nodes:
                depth, outer = depth + 1, self._nodes[outer.parent_id]
            files.setdefault(node.file_path, []).append((node, depth))
        return files

    def _result(self, ids: Collection[int], *, signatures: bool) -> tuple[CodeMap, str]:
        files = [
            self._file(path, [OutlineEntry(self._view.cite(node), depth) for node, depth in entries])
            for path, entries in self._grouped(ids).items()
        ]
        result = CodeMap(files, len(self._candidates) - len(ids), len(self._paths) - len(files))
        text = self._text(ids, signatures=signatures)
        # A tiny budget may not even hold the list of what was left out.
        refusal = f"[{counted(len(self._paths), 'file')}: raise max_tokens]"
        return result, text if self._fits(text) else refusal

    def _file(self, path: str, entries: list[OutlineEntry]) -> FileOutline:
        record = self._view.index.files[path]
        self._view.cited.add(path)
        return FileOutline(path, record.language, record.lines, entries)

    def _text(self, ids: Collection[int], *, signatures: bool) -> str:
        files = self._grouped(ids)
        lines = []
        for path, entries in files.items():
            lines.append(f"{path} ({counted(self._view.index.files[path].lines, 'line')})")
            lines += self._imports(path) if self._one_file and signatures else []
            lines += [
                " " * (depth + 1) + self._line(node, depth, signatures=signatures) for node, depth in entries
            ]
        if others := [path for path in self._paths if path not in files]:
            lines.append(f"Other files: {self._places(others)}")
        if self._is_partial:
            lines.append(
                f"[chosen from the {MAX_RANKED_FILES} most imported files: map a subfolder for the rest]"
            )
        elif rest := len(self._candidates) - len(ids):
            way = "raise max_tokens" if self._one_file else "map a subfolder or file, or raise max_tokens"
            lines.append(f"[{counted(rest, 'less central symbol')} left out: {way}]")
        return "\n".join(lines) or "No files."

    def _line(self, node: Node, depth: int, *, signatures: bool) -> str:
        name = node.name if depth else node.title
        if signatures and node.signature and node.name in node.signature:
            name = shortened(node.signature, VALUE_CHARS if node.label in VALUES else MAX_SIGNATURE_CHARS)
            if not depth and node.parent_class and node.parent_class not in re.findall(r"[\w$]+", name):
                name = f"{node.parent_class}: {name}"
        elif node.label in CALLABLES:
            name += "()" * name.replace(".", "_").isidentifier()
        elif node.label not in VALUES:
            name = f"{kind_of(node.label, node.signature)} {name}"
        details = metadata_of(self._view.cite(node)) if self._view.metadata else ""
        return f"{node.location.rpartition(':')[2]} {name}{details}"

    def _imports(self, path: str) -> list[str]:
        view, folder = self._view, f"{parent_of(path)}/"
        modules = view.nodes("file_path = ? AND +label = 'Module'", path)
        ours = [
            one.file_path.removeprefix(folder)
            for module in modules
            for one in view.targets(module, "IMPORTS")
        ]
        query = f"SELECT DISTINCT package FROM external_imports WHERE source IN {EACH} ORDER BY 1"
        theirs = [package for (package,) in view.rows(query, listed(module.id for module in modules))]
        lists = (("imports", ours), ("external", theirs))
        return [f" {title}: {some(names, MAX_IMPORTS)}" for title, names in lists if names]

    def _places(self, paths: list[str]) -> str:
        """Files by name, and those in subfolders as a count for each."""
        prefix = (
            f"{self._scope}/" if self._scope and all(p.startswith(f"{self._scope}/") for p in paths) else ""
        )
        counts = Counter("".join(path.removeprefix(prefix).partition("/")[:2]) for path in paths)
        ordered = sorted(
            counts, key=lambda name: (not name.endswith("/"), -counts[name], name.startswith("."))
        )
        return some(
            [f"{name} ({counts[name]:,})" if name.endswith("/") else name for name in ordered], MAX_PLACES
        )

    def _headings(self, path: str) -> tuple[CodeMap, str]:
        """A document is outlined by its sections."""
        entries, record = [], self._view.index.files[path]
        for trail, group in itertools.groupby(self._view.index.outline(path).chunks, attrgetter("symbol")):
            if trail:
                (*outer, name), chunks = trail.split(" > "), list(group)
                entries.append(
                    OutlineEntry(_section(path, name, chunks[0].start, chunks[-1].end), len(outer))
                )
        head = (
            f"{path} ({counted(record.lines, 'line')}{'' if entries else f', {record.language}, no symbols'})"
        )

        def render(count: int) -> str:
            kept = sorted(
                sorted(entries, key=attrgetter("depth"))[:count], key=attrgetter("symbol.start_line")
            )
            lines = [
                f"{' ' * e.depth} {e.symbol.start_line}-{e.symbol.end_line} {e.symbol.name}" for e in kept
            ]
            if rest := len(entries) - count:
                lines.append(f"[{counted(rest, 'section')} left out: raise max_tokens]")
            return "\n".join([head, *lines])

        return CodeMap([self._file(path, entries)], 0, 0), render(self._most(len(entries), render))


def _importance(candidate: _Candidate, score: float) -> float:
    """Among symbols that nothing uses, the larger are the more telling."""
    score += _BASE_IMPORTANCE.get(candidate.label, 0.1) + min(candidate.lines, 100) / 200
    return score * (PRIVATE_WEIGHT if candidate.visibility == "private" else 1)


def _section(path: str, name: str, start: int, end: int) -> Symbol:
    handle = f"{path}:{start}-{end}"
    return Symbol(name, name, "Section", path, start, end, name, handle, "", "", "", False, "", "", {})
