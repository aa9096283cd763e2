"""How quickly the graph answers through the socket, and how soon it is current after an edit.

    python -m benchmarks.graph_tools FOLDER

The folder is copied, never changed. The targets are set for Django's source; a missed one exits 1.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import median_ms, percentile_ms, print_table, scratch_home, timed
from ctxdeck.engine.client import Client

SYMBOLS = 300
EDITS = 30
REPEATS = 5
TARGETS_MS = {"read_symbol": 10, "trace_path, depth 3": 10, "one edit, until it is in the graph": 150}
# Symbols that something calls, since the trace of any other is over at once.
CALLED = """
    MATCH (f:Function|Method) WHERE NOT f.is_test AND f.language = 'python' AND (f)<-[:CALLS]-()
    RETURN f ORDER BY f
"""
WHOLE_GRAPH = {
    "code_map, whole project": ("code_map", {}),
    "get_architecture": ("get_architecture", {}),
    "get_architecture, all": ("get_architecture", {"aspects": ["all"]}),
    "Cypher: most called": (
        "query_graph",
        {"query": "MATCH (f)<-[:CALLS]-(c) RETURN f, count(DISTINCT c) AS n ORDER BY n DESC LIMIT 10"},
    ),
    "Cypher: optional match on every node": (
        "query_graph",
        {"query": "MATCH (n) OPTIONAL MATCH (n)-[:CALLS]->(m) RETURN count(m)"},
    ),
}


def each_symbol(client, symbols, operation, arguments):
    seconds = []
    for symbol in symbols:
        took, answer = timed(client.call, operation, arguments(symbol))
        assert answer.data.get("status", "ok") == "ok" and not answer.data["stale"], answer.text
        seconds.append(took)
    return seconds


def edits(client, root, symbols):
    """From the end of the write to the answer that shows a new function, which moves every line below it."""
    seconds = []
    for number, symbol in enumerate(symbols):
        file, name = root / symbol["file_path"], f"added_by_benchmark_{number}"
        file.write_text(f"def {name}():\n    pass\n{file.read_text()}")
        took, answer = timed(client.call, "read_symbol", name=name)
        assert answer.data["status"] == "ok" and not answer.data["stale"], answer.text
        seconds.append(took)
    return seconds


def measure(client, root):
    client.call("reindex")
    called = [symbol for (symbol,) in client.call("query_graph", query=CALLED, max_rows=100_000).data["rows"]]
    symbols = random.Random(0).sample(called, min(SYMBOLS, len(called)))
    callers = "MATCH (a)-[:CALLS*1..3]->({{name: '{name}'}}) RETURN count(a)"
    by_symbol = {
        "read_symbol": ("read_symbol", lambda one: {"name": one["handle"]}),
        "trace_path, depth 3": ("trace_path", lambda one: {"function_name": one["handle"], "depth": 3}),
        "search_graph": ("search_graph", lambda one: {"query": one["name"]}),
        "related_context": ("related_context", lambda one: {"id": one["handle"]}),
        "code_map, one file": ("code_map", lambda one: {"path": one["file_path"]}),
        "Cypher: callers within 3": ("query_graph", lambda one: {"query": callers.format(**one)}),
    }
    times = {name: each_symbol(client, symbols, *call) for name, call in by_symbol.items()}
    times |= {
        name: [timed(client.call, *call)[0] for _ in range(REPEATS)] for name, call in WHOLE_GRAPH.items()
    }
    times["one edit, until it is in the graph"] = edits(client, root, symbols[:EDITS])
    times[f"detect_changes, {EDITS} edits"] = [
        timed(client.call, "detect_changes")[0] for _ in range(REPEATS)
    ]
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    source = parser.parse_args().folder.resolve()
    with scratch_home(), tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(source, Path(folder, source.name), ignore=shutil.ignore_patterns(".git")))
        git = ["git", "-C", root, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        for command in (
            ["init", "--quiet"],
            ["add", "--all"],
            ["-c", "gc.auto=0", "commit", "--quiet", "-m", "Start"],
        ):
            subprocess.run([*git, *command], check=True)
        client = Client(root)
        try:
            times = measure(client, root)
        finally:
            client.stop()
    rows = [
        (
            name,
            f"{median_ms(seconds):.1f}",
            f"{percentile_ms(seconds, 95):.1f}",
            f"{1000 * max(seconds):.0f}",
            TARGETS_MS.get(name, ""),
        )
        for name, seconds in times.items()
    ]
    print_table(("ms", "median", "95th percentile", "slowest", "target"), rows)
    missed = [name for name, target in TARGETS_MS.items() if median_ms(times[name]) > target]
    sys.exit(f"Missed: {'; '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
