"""Whether an engine levels off: memory, descriptors, threads, logs and files over many edits and queries.

python -m benchmarks.soak [--edits 1000] [--queries 10000] [--backend local]
"""

import argparse
import random
import string
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.harness import print_table, scratch_home, wait_for_vectors
from ctxdeck.engine.client import Client

FILES = 60
FUNCTIONS = 6
SAMPLES = 10
MB = 1e6
# How much each may grow over the second half of a run. Logs of SQLite fill and empty, so they have a ceiling instead.
ALLOWED_GROWTH = {
    "memory MB": 15,
    "descriptors": 8,
    "threads": 3,
    "workers": 2,
    "index MB": 0.5,
    "vectors MB": 1,
    "memory.db MB": 0.5,
    "log MB": 0.01,
}
MAX_JOURNALS_MB = 40


class Workload:
    """Rewrites and renames files with words never used before, in a project whose size stays the same."""

    def __init__(self, root, seed):
        self._root = Path(root)
        self._chance = random.Random(seed)
        self._names = {}
        for _ in range(FILES):
            self._write(self._new_path())

    def edit(self, client):
        path = self._chance.choice(sorted(self._names))
        if self._chance.random() < 0.2:
            (self._root / path).unlink()
            del self._names[path]
            path = self._new_path()
        self._write(path)
        answer = client.call("search_code", pattern=f"def {self._names[path][0]}(")
        if [match["path"] for match in answer.data["matches"]] != [path] and not answer.data["stale"]:
            raise AssertionError(f"The edit of {path} is missing from an answer: {answer.text}")

    def query(self, client):
        path = self._chance.choice(sorted(self._names))
        name = self._chance.choice(self._names[path])
        operation, arguments = self._chance.choice(
            [
                ("context_search", {"query": name}),
                ("context_search", {"query": f"where is {name.replace('_', ' ')} {self._word()}"}),
                ("search_code", {"pattern": rf"{name}\(\w+", "regex": True}),
                ("read_symbol", {"name": name}),
                ("trace_path", {"function_name": name}),
                ("query_graph", {"query": f"MATCH (f)-[:CALLS]->(g {{name: '{name}'}}) RETURN f.name"}),
                ("read_file", {"path": path}),
                ("session_recall", {"topic": name}),
            ]
        )
        client.call(operation, arguments)

    def _word(self):
        return "".join(self._chance.choices(string.ascii_lowercase, k=7))

    def _new_path(self):
        return f"pkg{self._chance.randrange(6)}/{self._word()}.py"

    def _write(self, path):
        names = self._names[path] = [f"{self._word()}_{self._word()}" for _ in range(FUNCTIONS)]
        functions = (
            f'def {name}(value):\n    """Finds {self._word()}."""\n    return {names[number - 1]}(value)\n'
            for number, name in enumerate(names)
        )
        (self._root / path).parent.mkdir(exist_ok=True)
        (self._root / path).write_text("\n\n".join(functions))


def measure(client, home):
    engine = psutil.Process(wait_for_vectors(client)["pid"])

    def megabytes(*patterns):
        return sum(file.stat().st_size for pattern in patterns for file in home.glob(pattern)) / MB

    return {
        "memory MB": engine.memory_info().rss / MB,
        "descriptors": engine.num_fds(),
        "threads": engine.num_threads(),
        "workers": len(engine.children()),
        "index MB": megabytes("projects/*/worktrees/*/*.db"),
        "vectors MB": megabytes("projects/*/vectors-*.db"),
        "memory.db MB": megabytes("projects/*/memory.db"),
        "log MB": megabytes("run/*.log*"),
        "journals MB": megabytes("projects/**/*-wal"),
    }


def soak(root, home, edits, queries, seed=0) -> Iterator[dict[str, float]]:
    """Measurements at even steps through the run."""
    workload, client = Workload(root, seed), Client(root)
    client.call("reindex")
    for _ in range(SAMPLES):
        for _ in range(edits // SAMPLES):
            workload.edit(client)
            for _ in range(queries // edits):
                workload.query(client)
        yield measure(client, home)


def still_growing(samples):
    """The measures whose peak in the second half lies too far above that of the first."""
    first, second = samples[: SAMPLES // 2], samples[SAMPLES // 2 :]
    growth = {name: max(s[name] for s in second) - max(s[name] for s in first) for name in ALLOWED_GROWTH}
    growing = [name for name, allowed in ALLOWED_GROWTH.items() if growth[name] > allowed]
    return growing + ["journals MB"] * any(sample["journals MB"] > MAX_JOURNALS_MB for sample in samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=1000)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--backend", default="local", choices=["local", "ollama", "none"])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.edits < SAMPLES:
        parser.error(f"--edits must be at least {SAMPLES}")
    with scratch_home(options.backend) as home, tempfile.TemporaryDirectory() as root:
        subprocess.run(["git", "init", "--quiet", root], check=True)
        try:
            samples = list(soak(root, home, options.edits, options.queries, options.seed))
        finally:
            Client(root).stop()
    rows = [
        [number * (options.edits // SAMPLES), *(round(value, 2) for value in sample.values())]
        for number, sample in enumerate(samples, 1)
    ]
    print_table(["edits", *samples[0]], rows)
    if growing := still_growing(samples):
        raise SystemExit(f"Still growing: {', '.join(growing)}")
    print("Everything has levelled off.")


if __name__ == "__main__":
    main()
