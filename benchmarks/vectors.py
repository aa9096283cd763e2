"""Search with every vector in, search while embedding, and what an idle engine holds.

    python -m benchmarks.vectors FOLDER [--files N]

Queries are embedded by the real model. Embedding every chunk would take many minutes, so once that has been
sampled the remaining chunks get random vectors, which cost the same to hold and to search.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import (
    median_ms,
    percentile_ms,
    print_table,
    scratch_home,
    scratch_repository,
    wait_for_vectors,
)
from benchmarks.scale import SETTINGS, memory_of, sample_files, sample_queries, search_times
from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL, Settings
from ctxdeck.engine.client import Client
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.embedding.cache import VectorCache
from ctxdeck.engine.index.parse_pool import LINGER_SECONDS
from ctxdeck.engine.workspace.project import Project

DIMENSIONS = 384
IDLE_SECONDS = 10


def fill_cache(root):
    project = Project.open(root, Settings())
    contents = Contents(project.index_dir / "index.db", project.root)
    contents.load()
    keys = np.concatenate([table["vector_key"] for table in contents.corpus.tables])
    cache = VectorCache.of_model(project, DEFAULT_EMBEDDING_MODEL, DIMENSIONS)
    cache.add(
        keys, np.random.default_rng(0).normal(0, 40, (len(keys), DIMENSIONS)).clip(-127, 127).astype(np.int8)
    )
    cache.close()
    contents.store.close()


def idle_figures(engine):
    psutil.wait_procs(engine.children(), LINGER_SECONDS + 5)
    before = sum(engine.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    share = (sum(engine.cpu_times()[:2]) - before) / IDLE_SECONDS
    return f"{memory_of(engine) / 1e6:.0f} MB, {share:.1%} CPU, {len(engine.children())} workers"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=4300, help="about 100,000 chunks of the Linux kernel")
    options = parser.parse_args()
    files = sample_files(options.folder, options.files)
    queries = sample_queries(files, 260)
    with scratch_repository(options.folder, files) as root, scratch_home("local", SETTINGS):
        client = Client(root, timeout=None)
        try:
            client.call("reindex")
            while not client.call("index_status").data["vectors"]:
                time.sleep(0.5)
            embedding = search_times(client, queries[:60])[10:]
            client.stop()
            fill_cache(root)
            status = wait_for_vectors(client)
            complete = search_times(client, queries[50:])[10:]
            idle = idle_figures(psutil.Process(status["pid"]))
        finally:
            client.stop()
    rows = [
        ["search, median / 95th", f"{median_ms(complete):.1f} / {percentile_ms(complete, 95):.1f} ms"],
        ["search while embedding", f"{median_ms(embedding) / median_ms(complete):.1f}× that"],
        ["idle engine, model loaded", idle],
    ]
    print_table([f"{len(files):,} files, {status['chunks']:,} chunks", "measured"], rows)


if __name__ == "__main__":
    main()
