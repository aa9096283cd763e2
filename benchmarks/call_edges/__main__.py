"""Scores the graph's call edges against jedi (Python) or the TypeScript compiler (TypeScript and JavaScript).

    python -m benchmarks.call_edges CHECKOUT... [--typescript node_modules/typescript]

Only call sites that the oracle traces to a function, method or class of the project are scored.
Recall is the share of them that have an edge to the oracle's target. Precision is the share of their edges of one
confidence that go there.
"""

import argparse
import contextlib
import json
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.call_edges import jedi_oracle
from ctxdeck.engine.graph.store import Graph
from ctxdeck.engine.syntax.languages import LANGUAGES, language_of
from ctxdeck.engine.syntax.parse import parse_source
from ctxdeck.engine.workspace.reading import Skipped, read_source

MIN_PRECISION = 0.97
MIN_RECALL = 0.85

EDGES = """SELECT caller.file_path, edges.line, confidence, callee.file_path, callee.start_line, callee.end_line,
    callee.name FROM edges JOIN nodes caller ON caller.id = source JOIN nodes callee ON callee.id = target
    WHERE type = 'CALLS'"""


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


def our_edges(checkout: Checkout) -> dict[tuple[str, int], list[tuple]]:
    edges = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        graph = Graph(Path(folder) / "graph.db", checkout.root.name)
        graph.sync(checkout)
        for path, line, *edge in graph.database.db.execute(EDGES):
            edges[path, line].append(tuple(edge))
        graph.close()
    return edges


def oracle_sites(checkout: Checkout, options: argparse.Namespace) -> list[dict]:
    cache = options.cache and options.cache / f"{checkout.root.name}-{options.files}.json"
    if cache and cache.exists():
        return json.loads(cache.read_text())
    python = [path for path in checkout.paths if path.endswith(".py")]
    scripts = [path for path in checkout.paths if LANGUAGES[language_of(path)].family == "js"]
    paths = max(python, scripts, key=len)
    sample = sorted(random.Random(0).sample(paths, min(len(paths), options.files or len(paths))))
    if paths is python:
        sites = list(jedi_oracle.call_sites(checkout.root, sample))
    elif options.typescript:
        command = [
            "node",
            Path(__file__).with_name("typescript_oracle.js"),
            options.typescript,
            checkout.root,
        ]
        output = subprocess.run(
            command, input=json.dumps(sample), stdout=subprocess.PIPE, text=True, check=True
        )
        sites = [json.loads(line) for line in output.stdout.split("\n") if line]
    else:
        raise SystemExit(
            f"{checkout.root.name} needs the compiler: run `npm install typescript@5` and pass --typescript"
        )
    if cache:
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_text(json.dumps(sites))
    return sites


def reaches(edge: tuple, site: dict) -> bool:
    _, path, start, end, name = edge
    return any(
        path == file and start <= line <= end and name == defined for file, line, defined in site["targets"]
    )


def score(sites: list[dict], edges: dict[tuple[str, int], list[tuple]], verbose: bool) -> Counter:
    by_line = defaultdict(list)
    for site in sites:
        by_line[site["path"], site["line"]].append(site)
    counts = Counter()
    for place, on_line in by_line.items():
        scored = [site for site in on_line if site["targets"]]
        unscored_names = {site["name"] for site in on_line if not site["targets"]}
        for site in scored:
            found = {edge[0] for edge in edges.get(place, ()) if reaches(edge, site)}
            counts.update({"sites": 1, "found": bool(found), "found resolved": "resolved" in found})
            if verbose and not found:
                print("missed", *place, site["name"], site["targets"][0])
        for edge in edges.get(place, ()) if scored else ():
            # Edges carry a line but no column. One is set aside only if an unscored call there has its name.
            right = any(reaches(edge, site) for site in scored)
            if right or edge[4] not in unscored_names:
                counts.update({edge[0]: 1, f"right {edge[0]}": right})
                if verbose and not right and edge[0] == "resolved":
                    print("wrong", *place, edge[1:], [site["targets"][0] for site in scored])
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--typescript", type=Path, help="the folder of the typescript package")
    parser.add_argument(
        "--files", type=int, default=0, help="ask the oracle about a random sample of this many files"
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps the oracles' answers between runs")
    parser.add_argument("--verbose", action="store_true", help="list the wrong and the missed edges")
    options = parser.parse_args()
    passed = True
    print(
        "| Project | Call sites | Precision, resolved | Recall, all | Recall, resolved | Precision, guessed |"
    )
    print("|---|---|---|---|---|---|")
    for root in options.checkouts:
        checkout = Checkout(root.resolve())
        counts = score(oracle_sites(checkout, options), our_edges(checkout), options.verbose)
        pairs = [
            ("right resolved", "resolved"),
            ("found", "sites"),
            ("found resolved", "sites"),
            ("right guessed", "guessed"),
        ]
        shares = [counts[part] / max(1, counts[whole]) for part, whole in pairs]
        print(f"| {root.name} | {counts['sites']} | " + " | ".join(f"{share:.1%}" for share in shares) + " |")
        passed &= shares[0] >= MIN_PRECISION and shares[1] >= MIN_RECALL
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
