"""Building, searching, editing and restarting as a project grows.

    python -m benchmarks.scale FOLDER [--files 1000 10000 30000] [--semble PYTHON]

Each size is an even sample of FOLDER's source files, such as those of the Linux kernel, so the mix stays the same.
"""

import argparse
import contextlib
import random
import re
import subprocess
import threading
import time
from pathlib import Path

import psutil

from benchmarks.harness import median_ms, percentile_ms, print_table, scratch_home, scratch_repository, timed
from benchmarks.retrieval.peer import semble_first_search
from ctxdeck.engine.client import Client

SETTINGS = "indexer.max_auto_files = 0"
SUFFIXES = {".c", ".h", ".py", ".rs", ".go", ".java", ".js", ".ts"}
EDITS = 9
BROAD_QUESTIONS = {
    "a misspelt symbol": ("read_symbol", {"name": "benchmark_edti_1"}),
    "`search_graph` by words": ("search_graph", {"query": "allocate page"}),
    "`code_map` of the root": ("code_map", {"path": "."}),
    "`get_architecture`": ("get_architecture", {}),
}
_COMMENT = re.compile(r"^\s*(?:\*|#|//) ([A-Za-z]+(?: [a-z]+){4,7})\b", re.MULTILINE)


def sample_files(folder, count):
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix in SUFFIXES and not file.is_symlink() and file.is_file()
    )
    random.Random(0).shuffle(files)
    return [file for file in files if file.stat().st_size <= 200_000][:count]


def sample_queries(files, count):
    """Phrases from comments with their words shuffled: the project's own vocabulary, and never one query twice."""
    chance, queries = random.Random(1), []
    for file in files:
        for phrase in _COMMENT.findall(file.read_text(errors="replace"))[:3]:
            queries.append(" ".join(chance.sample(phrase.split(), len(phrase.split()))))
        if len(queries) >= count:
            break
    return queries[:count]


def memory_of(engine):
    """Resident bytes of the engine and all its workers."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (engine, *engine.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
    return total


@contextlib.contextmanager
def peak_memory(engine):
    peak, done = [memory_of(engine)], threading.Event()

    def watch():
        while not done.wait(0.2):
            peak[0] = max(peak[0], memory_of(engine))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    done.set()


def search_times(client, queries):
    return [timed(client.call, "context_search", query=query)[0] for query in queries]


def edit_times(client, root, files):
    """From the end of a write until the graph answers about it."""
    times = []
    for number, file in enumerate(sorted(root.rglob("*.c"))[:: max(1, len(files) // EDITS // 2)][:EDITS]):
        with file.open("a") as source:
            source.write(f"\nint benchmark_edit_{number}(void)\n{{\n\treturn 0;\n}}\n")
        seconds, answer = timed(client.call, "read_symbol", name=f"benchmark_edit_{number}")
        assert answer.data["status"] == "ok", answer.text
        times.append(seconds)
    return times


def restart_time(client, query):
    client.stop()
    seconds, answer = timed(client.call, "context_search", query=query)
    assert answer.data["hits"] and not answer.data["stale"], answer.text
    return seconds


def semble_time(python, root, query):
    try:
        return f"{timed(semble_first_search, python, root, query)[0]:.1f} s"
    except subprocess.SubprocessError as error:
        return f"did not finish ({type(error).__name__})"


def while_indexing(client, queries):
    client.call("reindex", full=True, wait=False)
    while not client.call("index_status").data["progress"]["done"]:
        time.sleep(0.05)
    times = []
    for query in queries:
        times += search_times(client, [query])
        time.sleep(0.01)
    return times if client.call("index_status").data["state"] == "indexing" else []


def measure(folder, count, semble):
    files = sample_files(folder, count)
    queries = sample_queries(files, 210)
    figures = {"source": f"{sum(file.stat().st_size for file in files) / 1e6:.0f} MB"}
    with scratch_repository(folder, files) as root, scratch_home(settings=SETTINGS):
        client = Client(root, timeout=None)
        try:
            started = time.perf_counter()
            engine = psutil.Process(client.call("attach").data["pid"])
            with peak_memory(engine) as peak:
                built = client.call("reindex").data
            figures["searchable, with the graph"] = f"{time.perf_counter() - started:.1f} s"
            figures["chunks"] = f"{built['chunks']:,}"
            figures["peak memory while building"] = f"{peak[0] / 1e6:.0f} MB"
            idle = search_times(client, queries[:110])[10:]
            figures["search by words, median / 95th"] = (
                f"{median_ms(idle):.1f} / {percentile_ms(idle, 95):.1f} ms"
            )
            edits = edit_times(client, root, files)
            figures["one edit, median / worst"] = f"{median_ms(edits):.0f} / {1000 * max(edits):.0f} ms"
            with peak_memory(engine) as peak:
                for label, question in BROAD_QUESTIONS.items():
                    figures[label] = f"{timed(client.call, *question)[0]:.2f} s"
            figures["peak memory during those"] = f"{peak[0] / 1e6:.0f} MB"
            restarts = [restart_time(client, query) for query in queries[:3]]
            figures["restart to first answer, median"] = f"{median_ms(restarts) / 1000:.2f} s"
            busy = while_indexing(client, queries[110:140])
            figures["search while indexing"] = (
                f"{median_ms(busy) / median_ms(idle):.1f}× idle" if busy else "too brief"
            )
        finally:
            client.stop()
        if semble:
            figures["semble's first search"] = semble_time(semble, root, queries[0])
    return figures


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, nargs="+", default=[1000, 10_000, 30_000])
    parser.add_argument(
        "--semble", metavar="PYTHON", help="time semble's first search too, with this interpreter"
    )
    options = parser.parse_args()
    results = [measure(options.folder, count, options.semble) for count in options.files]
    print_table(["files", *options.files], [[name, *(one[name] for one in results)] for name in results[0]])


if __name__ == "__main__":
    main()
