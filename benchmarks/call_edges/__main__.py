"""Scores the graph's calls and references against jedi, the TypeScript compiler, go/types or javac.

    python -m benchmarks.call_edges CHECKOUT... [--typescript node_modules/typescript] [--go PROGRAM]

A site is a name that the oracle traces to a symbol of the project. It is found if its line has an edge to that symbol.
Precision is the share of right ones among the edges of one confidence that the oracle can judge.
A listed line on which the oracle sees no such name, as in a string, counts as false. A missed target exits 1.
"""

import argparse
import contextlib
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.call_edges.oracles import oracle_sites
from benchmarks.call_edges.possible_uses import score_listed
from benchmarks.call_edges.scoring import read_graph, score
from benchmarks.harness import print_table
from ctxdeck.engine.graph.store import Graph
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.reading import Skipped, read_source

MIN_PRECISION = 0.97
MIN_FOUND = 0.9
MIN_FOUND_OR_LISTED = 0.995
MIN_LISTED_REAL = 0.5


class Checkout:
    """The files that the index would take."""

    def __init__(self, root: Path) -> None:
        self.root = root
        files = (file.relative_to(root) for file in root.rglob("*") if file.is_file())
        self.texts = {}
        for file in sorted(file for file in files if not {".git", "node_modules"} & set(file.parts)):
            with contextlib.suppress(Skipped):
                self.texts[file.as_posix()] = read_source(str(root), file.as_posix(), redact=False).text
        self.paths = list(self.texts)

    def digests(self):
        return dict.fromkeys(self.paths, "")

    def facts(self, paths):
        return ((path, parse_source(path, self.texts[path]).facts) for path in paths)

    def text(self, path):
        return self.texts.get(path)


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def measure(root: Path, options: argparse.Namespace) -> tuple[list[list], bool]:
    checkout = Checkout(root)
    sites = oracle_sites(root, checkout.paths, options)
    with tempfile.TemporaryDirectory() as folder:
        graph = Graph(Path(folder) / "graph.db", root.name)
        graph.sync(checkout)
        symbols, edges = read_graph(graph.database.db)
        graph.close()
    by_kind, missed = score(sites, edges, options.verbose)
    listed = (
        Counter()
        if options.edges_only
        else score_listed(root, symbols, edges, sites, missed, options.verbose)
    )
    real, false, text, unknown = (listed["listed", each] for each in ("real", "false", "text", "unknown"))
    stated = " / ".join(str(listed["stated", each]) for each in ("real", "false", "text"))
    rows, passed = [], real >= MIN_LISTED_REAL * (real + false + text)
    for kind, counts in by_kind.items():
        figures = [
            (share(counts["right resolved"], counts["resolved"]), MIN_PRECISION),
            (share(counts["found"], counts["sites"]), MIN_FOUND),
            (
                None if options.edges_only else share(counts["found"] + listed[kind], counts["sites"]),
                MIN_FOUND_OR_LISTED,
            ),
        ]
        passed &= all(figure is None or figure >= target for figure, target in figures)
        shares = ["" if figure is None else f"{figure:.1%}" for figure, _ in figures]
        guesses = f"{counts['right guessed']} of {counts['guessed']}"
        possible = [f"{real} of {real + false + text}", text, unknown, stated]
        rows.append([root.name, kind, f"{counts['sites']:,}", *shares, guesses, *possible])
    return rows, passed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--typescript", type=Path, help="the folder of the typescript package")
    parser.add_argument("--go", default="go", help="the go program")
    parser.add_argument(
        "--files", type=int, default=0, help="ask the oracle about a random sample of this many files"
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps the oracles' answers between runs")
    parser.add_argument("--edges-only", action="store_true", help="do not ask an engine for possible uses")
    parser.add_argument("--verbose", action="store_true", help="list what is wrong or missed")
    options = parser.parse_args()
    results = [measure(root.resolve(), options) for root in options.checkouts]
    header = ["Project", "Of", "Sites", "Right, resolved", "Found", "Found or listed", "Right, guessed"]
    print_table(
        [*header, "Real, of listed", "In text", "Not judged", "Stated: real / false / text"],
        [row for rows, _ in results for row in rows],
    )
    return 0 if all(passed for _, passed in results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
