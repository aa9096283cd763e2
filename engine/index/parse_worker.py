"""A process that analyses files for the engine, so that a parser's crash costs one file."""

import contextlib
import gc
import sys

from ctxdeck.engine.index.analysis import analyse
from ctxdeck.engine.index.records import Task
from ctxdeck.engine.index.terms import TermHasher
from ctxdeck.engine.system.workers import BUILD_NICENESS, parent_channel


def main() -> None:
    engine, root, hasher = parent_channel(BUILD_NICENESS), sys.argv[1], TermHasher()
    gc.freeze()
    gc.set_threshold(100_000)
    with contextlib.suppress(ConnectionError):
        while True:
            for analysis in analyse(root, engine.receive(list[Task]), hasher):
                engine.send(analysis)


if __name__ == "__main__":
    main()
