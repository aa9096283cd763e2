"""How soon a project is searchable, and what a refresh, a restart and a search from the shell cost.

    python -m benchmarks.indexing FOLDER [--semble PYTHON]

FOLDER's Python files are copied into a scratch repository. The targets are for Django 5.2's `django` package.
Bare parsing is timed just before and just after each build, each time as the best of three, and the two are averaged.
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import tree_sitter
import tree_sitter_python

from benchmarks.harness import CTXDECK, median_ms, print_table, scratch_home, scratch_repository, timed
from benchmarks.retrieval.peer import semble_first_search
from ctxdeck.engine.client import Client

QUERY = "how are database migrations applied"


def bare_parse(sources):
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    for source in sources:
        parser.parse(source)


def best_parse(sources):
    return min(timed(bare_parse, sources)[0] for _ in range(3))


def run(*command):
    return timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)[0]


def first_full_answer(client, operation, **arguments):
    while (answer := client.call(operation, arguments)).data["stale"]:
        assert "failed" not in answer.text.partition("\n")[0], answer.text
        # Searching again and again would take a core from the build.
        while client.call("index_status").data["state"] == "indexing":
            time.sleep(0.05)


def new_worktree(root):
    """From a checkout with no engine, whose sibling is indexed."""
    worktree = root.with_name("worktree")
    subprocess.run(["git", "worktree", "add", "--quiet", "--detach", worktree], cwd=root, check=True)
    client = Client(worktree)
    try:
        text, _ = timed(first_full_answer, client, "context_search", query=QUERY)
        graph, _ = timed(first_full_answer, client, "read_symbol", name="main")
    finally:
        client.stop()
        subprocess.run(["git", "worktree", "remove", "--force", worktree], cwd=root, check=True)
    return {"worktree": text + graph}


def one_round(root, sources, semble):
    """Each figure and its yardstick are taken moments apart, since machines are noisy."""
    figures, before = {}, best_parse(sources)
    with scratch_home():
        client = Client(root)
        try:
            # From no engine and no index, as when an agent or the TUI first arrives.
            figures["text"], _ = timed(first_full_answer, client, "context_search", query=QUERY)
            figures["graph"] = (
                figures["text"] + timed(first_full_answer, client, "read_symbol", name="main")[0]
            )
            figures["parse"] = (before + best_parse(sources)) / 2
            figures["refresh"] = statistics.median(timed(client.call, "reindex")[0] for _ in range(7))
            pairs = [
                (run(sys.executable, "-c", "pass"), run(CTXDECK, "search", QUERY, "--project", root))
                for _ in range(15)
            ]
            figures["python"], figures["search"] = map(statistics.median, zip(*pairs, strict=True))
            figures.update(new_worktree(root))
        finally:
            client.stop()
    if semble:
        figures["semble"] = timed(semble_first_search, semble, root, QUERY)[0]
    return figures


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--semble", metavar="PYTHON", help="time semble's first search too, with this interpreter"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    files = sorted(options.folder.rglob("*.py"))
    with scratch_repository(options.folder.parent, files) as root:
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        subprocess.run(["git", *identity, "commit", "--quiet", "--message", "All"], cwd=root, check=True)
        sources = [file.read_bytes() for file in files]
        rounds = [one_round(root, sources, options.semble) for _ in range(options.rounds)]

    def row(label, name, yardstick, target):
        times = statistics.median(one[name] / one[yardstick] for one in rounds) if yardstick else None
        against = f"{times:.2f}× {median_ms([one[yardstick] for one in rounds]):.0f} ms" if times else ""
        return [label, f"{median_ms([one[name] for one in rounds]):.0f} ms", against, target]

    rows = [
        row("searchable", "text", "parse", "8× bare parsing"),
        row("searchable, with the graph", "graph", "parse", "8× bare parsing"),
        *([row("the same", "graph", "semble", "0.5× semble's first search")] if options.semble else []),
        row("a new worktree, with the graph", "worktree", "graph", "0.4× a first build"),
        row("refresh with no change", "refresh", None, "100 ms"),
        row("`ctxdeck search`, whole process", "search", "python", "8× `python -c pass`"),
    ]
    print("First builds against bare parsing:", *(f"{one['graph'] / one['parse']:.1f}×" for one in rounds))
    print_table([f"{len(files)} files", "median", "against", "at most"], rows)


if __name__ == "__main__":
    main()
