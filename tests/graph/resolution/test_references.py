"""In `cases/references_*.txt`, a line that uses the project's symbols has `⇒` and each use as `kind:target`.

A guess has `~` after it.
"""

import re

import pytest

from tests.graph.resolution.projects import CASES, edges, read_case, rows, short

USES = """SELECT a.file_path, edges.line, b.qualified_name,
    coalesce(kind, iif(type = 'CALLS', 'call', 'passed')), confidence FROM edges
    JOIN nodes a ON a.id = source JOIN nodes b ON b.id = target
    WHERE type IN ('CALLS', 'CALL_REFERENCE', 'REFERENCES') AND edges.line"""


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("references*.txt")))
def test_lines_use_exactly_the_marked_symbols(build, name):
    files, expected = read_case(name)
    graph = build(files)
    missing = [
        (path, number, *use)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for use in re.findall(r"(\w+):(\S+)", line.partition("⇒")[2])
    ]
    assert missing
    unmarked = []
    for path, line, target, kind, confidence in rows(graph, USES):
        target += "~" * (confidence == "guessed")
        fitting = [use for use in missing if use[:3] == (path, line, kind) and target.endswith("." + use[3])]
        if fitting:
            missing.remove(fitting[0])
        else:
            unmarked.append((path, line, kind, target))
    assert not missing + unmarked, f"missing: {missing}\nunmarked: {unmarked}"
    assert expected["edges"] - edges(graph) == set()
    aliases = rows(graph, "SELECT aliases.name, qualified_name FROM aliases JOIN nodes ON id = node")
    assert {f"{alias} {short(target)}" for alias, target in aliases} == expected["aliases"]
