"""Counts how the calls of each language in a checkout resolve. No oracle says whether an edge is right.

    python -m benchmarks.languages CHECKOUT... [--verbose]

The shares are of the calls that are not known to leave the project.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.call_edges.__main__ import Checkout
from benchmarks.harness import print_table
from ctxdeck.engine.graph.store import Graph
from ctxdeck.engine.syntax.languages import language_of
from ctxdeck.engine.syntax.parse import parse_source

_EDGES = """SELECT a.language, iif(type = 'CALLS', confidence, 'references'), a.file_path, edges.line, b.name
    FROM edges JOIN nodes a ON a.id = source JOIN nodes b ON b.id = target
    WHERE type IN ('CALLS', 'CALL_REFERENCE', 'REFERENCES') GROUP BY 1, 2, 3, 4, 5"""
_UNRESOLVED = """SELECT language, iif(external, 'outside', 'unresolved'), file_path, unresolved.line, unresolved.name
    FROM unresolved JOIN nodes ON id = source"""
_OUTCOMES = ("resolved", "guessed", "unresolved")


def measure(root: Path, verbose: bool) -> list[list]:
    checkout = Checkout(root)
    counts: dict[str, Counter] = defaultdict(Counter)
    for path, text in checkout.texts.items():
        parsed = parse_source(path, text, with_signatures=True)
        if parsed.facts:
            counts[language_of(path, text)].update(files=1, misread=int(parsed.error_line > 0))
            if verbose and parsed.error_line:
                print("misread", f"{root / path}:{parsed.error_line}")
    with tempfile.TemporaryDirectory() as folder:
        graph = Graph(Path(folder) / "graph.db", root.name)
        graph.sync(checkout)
        for query in (_EDGES, _UNRESOLVED):
            for language, outcome, path, line, name in graph.database.db.execute(query):
                counts[language][outcome] += 1
                if verbose:
                    print(outcome, f"{root / path}:{line}", language, name)
        graph.close()
    rows = []
    for language, count in sorted(counts.items()):
        calls = sum(count[each] for each in _OUTCOMES)
        shares = [f"{count[each] / calls:.0%}" if calls else "" for each in _OUTCOMES]
        figures = [count["files"], count["misread"], count["outside"], calls, *shares, count["references"]]
        rows.append([root.name, language, *figures])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list every call and every misread file")
    options = parser.parse_args()
    rows = [row for root in options.checkouts for row in measure(root, options.verbose)]
    titles = ["Project", "Language", "Files", "With a syntax error", "Calls that leave it", "Other calls"]
    print_table([*titles, *map(str.title, _OUTCOMES), "References"], rows)


if __name__ == "__main__":
    main()
