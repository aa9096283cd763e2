"""Each file in `cases/` is a project. A line that calls into the project ends with `→` and its targets."""

from itertools import permutations

import pytest

from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from tests.graph.resolution.projects import CASES, calls_by_line, edges, read_case, rows, short

NAMES = sorted(
    path.stem for path in CASES.glob("*.txt") if not path.stem.startswith(("routes", "references"))
)
SYMBOLS = "SELECT label, qualified_name FROM nodes WHERE label NOT IN ('Project', 'Folder', 'File', 'Module')"


def match_up(endings, names):
    return len(endings) == len(names) and any(
        all(f".{name}".endswith(f".{ending}") for ending, name in zip(endings, order, strict=True))
        for order in permutations(names)
    )


def test_every_language_has_a_case():
    covered = {language_of(path) for case in CASES.glob("*.txt") for path in read_case(case.stem)[0]}
    assert covered >= {name for name, language in LANGUAGES.items() if language.grammar}


@pytest.mark.parametrize("name", NAMES)
def test_calls_reach_exactly_the_marked_targets(build, name):
    files, _ = read_case(name)
    expected = {
        (path, number): sorted(line.partition("→")[2].split())
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if "→" in line
    }
    found = calls_by_line(build(files))
    problems = [
        f"{place}: wanted {expected.get(place, [])}, found {found.get(place, [])}"
        for place in sorted(expected.keys() | found.keys())
        if not match_up(expected.get(place, []), found.get(place, []))
    ]
    assert expected
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("name", NAMES)
def test_definitions_imports_and_relations(build, name):
    files, expected = read_case(name)
    graph = build(files)
    symbols = {f"{label} {short(qualified)}" for label, qualified in rows(graph, SYMBOLS)}
    assert expected["symbols"] - symbols == set()
    assert expected["edges"] - edges(graph) == set()
    packages = {package for (package,) in rows(graph, "SELECT package FROM external_imports")}
    assert packages == expected["packages"]


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("routes*.txt")))
def test_routes_have_full_paths_and_handlers(build, name):
    files, expected = read_case(name)
    query = """SELECT route.name, handler.name, handler.is_entry_point FROM nodes route
        LEFT JOIN edges ON target = route.id AND type = 'HANDLES' LEFT JOIN nodes handler ON handler.id = source
        WHERE route.label = 'Route'"""
    found = rows(build(files), query)
    assert {f"{route} → {handler}" for route, handler, _ in found} == expected["routes"]
    assert all(is_entry_point for _, _, is_entry_point in found)
