"""Matching the graph's edges with an oracle's sites. Edges carry a line but no column, so they meet by line."""

from collections import Counter, defaultdict
from typing import NamedTuple

# A field or variable may be assigned in many places, and a property has a getter and a setter. Any of them will do.
SYMBOLS = """SELECT n.id, n.file_path, n.name, n.line, n.qualified_name,
    iif(is_wide, ifnull(p.start_line, 1), n.start_line), iif(is_wide, ifnull(p.end_line, 1e9), n.end_line)
    FROM (SELECT *, label IN ('Field', 'Variable') OR decorators LIKE '%property%' AS is_wide FROM nodes) n
    JOIN nodes p ON p.id = n.parent_id WHERE n.line AND n.label NOT IN ('Module', 'Route')"""
EDGES = """SELECT file_path, edges.line, target, type = 'CALLS' AND kind IS NOT 'property',
    kind IS 'indirect', confidence FROM edges JOIN nodes ON id = source
    WHERE type IN ('CALLS', 'CALL_REFERENCE', 'REFERENCES') AND edges.line"""


class Symbol(NamedTuple):
    path: str
    name: str
    line: int
    qualified_name: str
    start: int
    end: int

    def is_among(self, targets: list[list] | None) -> bool:
        return any(
            (self.path, self.name) == (path, name) and self.start <= line <= self.end
            for path, line, name, _ in targets or ()
        )


class Edge(NamedTuple):
    target: Symbol
    is_call: bool
    is_indirect: bool
    confidence: str


def read_graph(db) -> tuple[list[Symbol], dict[tuple[str, int], list[Edge]]]:
    symbols = {node: Symbol(*rest) for node, *rest in db.execute(SYMBOLS)}
    edges = defaultdict(list)
    for path, line, target, *rest in db.execute(EDGES):
        if target in symbols:
            edges[path, line].append(Edge(symbols[target], *rest))
    return list(symbols.values()), edges


def by_line(sites: list[dict]) -> dict[tuple[str, int], list[dict]]:
    lines = defaultdict(list)
    for site in sites:
        lines[site["path"], site["line"]].append(site)
    return lines


def kind_of(site: dict) -> str:
    return "calls" if site["call"] and any(target[3] for target in site["targets"]) else "references"


def score(sites: list[dict], edges: dict, verbose: bool) -> tuple[dict[str, Counter], list[dict]]:
    """The counts for calls and for references, and the sites that have no edge."""
    counts, missed = {"calls": Counter(), "references": Counter()}, []
    for place, on_line in by_line(sites).items():
        for site in on_line:
            if site["targets"]:
                found = {
                    edge.confidence for edge in edges.get(place, ()) if edge.target.is_among(site["targets"])
                }
                counts[kind_of(site)].update({"sites": 1, "found": bool(found)})
                if not found:
                    missed.append(site)
                    if verbose:
                        print(
                            "missed", kind_of(site), "{}:{}".format(*place), site["name"], site["targets"][0]
                        )
        for edge in edges.get(place, ()):
            right = any(edge.target.is_among(site["targets"]) for site in on_line)
            named = [site for site in on_line if site["name"] == edge.target.name]
            # An edge is wrong where the oracle knows that its target's name means something else. No oracle
            # follows a function through a variable.
            if not edge.is_indirect and (
                right or (named and all(site["targets"] is not None for site in named))
            ):
                kind = "calls" if edge.is_call else "references"
                counts[kind].update({edge.confidence: 1, f"right {edge.confidence}": right})
                if verbose and not right and edge.confidence == "resolved":
                    print("wrong", kind, "{}:{}".format(*place), edge.target[:3], named[0]["targets"][:1])
    return counts, missed
