"""Small projects held in memory, and the graphs built from them."""

import re
from functools import cache
from pathlib import Path

from ctxdeck.engine.syntax.parse import parse_source

CASES = Path(__file__).with_name("cases")

EDGES = """SELECT type, a.qualified_name, b.qualified_name, a.file_path, edges.line, confidence FROM edges
    LEFT JOIN nodes a ON a.id = source LEFT JOIN nodes b ON b.id = target"""


@cache
def facts_of(path, text):
    return parse_source(path, text).facts


class Files(dict):
    """Paths and their texts, as the index would offer them."""

    def digests(self):
        return {path: str(hash(text)) for path, text in self.items()}

    def facts(self, paths):
        return [(path, facts_of(path, self[path])) for path in paths]

    def text(self, path):
        return self.get(path)


def read_case(name):
    """A case is a run of files, each after `=== path`, then lists of expectations, each after `--- title`."""
    parts = re.split(r"^(===|---) (\S+)\n", (CASES / f"{name}.txt").read_text(), flags=re.MULTILINE)[1:]
    sections = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    files = Files({title: text for mark, title, text in sections if mark == "==="})
    return files, {title: set(text.strip().splitlines()) for mark, title, text in sections if mark == "---"}


def rows(graph, query, *parameters):
    return graph.database.db.execute(query, parameters).fetchall()


def short(qualified_name):
    return qualified_name.removeprefix("p.")


def edges(graph, *types):
    return {
        f"{short(a)} {kind} {short(b)}" for kind, a, b, *_ in rows(graph, EDGES) if not types or kind in types
    }


def calls_by_line(graph):
    """Qualified names of the targets; a guess has `?` after it."""
    calls = {}
    for kind, _, target, path, line, confidence in rows(graph, EDGES):
        if kind == "CALLS":
            calls.setdefault((path, line), []).append(short(target) + "?" * (confidence == "guessed"))
    return calls


def contents(graph):
    """All that readers can see, with each id replaced by what it stands for."""
    nodes = rows(graph, "SELECT * FROM nodes")
    columns = [column[1] for column in rows(graph, "PRAGMA table_info(nodes)")]
    named = {}
    for node in nodes:
        values = dict(zip(columns, node, strict=True))
        named[node[0]] = tuple(values[key] for key in ("label", "qualified_name", "file_path", "line"))
    parent = columns.index("parent_id")
    found = [(*node[1:parent], node[parent] and named[node[parent]], *node[parent + 1 :]) for node in nodes]
    query = "SELECT source, target, type, line, confidence, args, kind FROM edges"
    found += [(named[source], named[target], *rest) for source, target, *rest in rows(graph, query)]
    for table in ("unresolved", "external_imports"):
        found += [(table, named[source], *rest) for source, *rest in rows(graph, f"SELECT * FROM {table}")]
    query = "SELECT node, name, path, line FROM aliases JOIN files ON id = file"
    found += [(named[node], *rest) for node, *rest in rows(graph, query)]
    return sorted(map(repr, found))
