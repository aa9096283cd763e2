"""A process that embeds passages at the lowest priority, and takes the model's memory with it when it ends."""

import contextlib
import sys
from pathlib import Path

from ctxdeck.engine.index.embedding.local import LocalEmbedder
from ctxdeck.engine.system.workers import parent_channel

NICENESS = 19


def main() -> None:
    engine = parent_channel(NICENESS)
    name, folder, threads = sys.argv[1:]
    embedder = LocalEmbedder(name, Path(folder), int(threads))
    with contextlib.suppress(ConnectionError):
        while True:
            engine.send(embedder.embed(engine.receive(list[str])).tobytes())


if __name__ == "__main__":
    main()
