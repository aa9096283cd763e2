"""A process that resolves files for the engine during a large build."""

import contextlib
import gc
import sys
from pathlib import Path

from ctxdeck.engine.graph.resolution.project import Project
from ctxdeck.engine.graph.resolving import FileResolver
from ctxdeck.engine.storage.driver import sqlite3
from ctxdeck.engine.system.workers import BUILD_NICENESS, parent_channel


def main() -> None:
    engine, (path, name) = parent_channel(BUILD_NICENESS), sys.argv[1:]
    # The resolver frees what it drops by itself.
    gc.disable()
    db = sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, isolation_level=None)
    db.execute("BEGIN")

    def text(path: str) -> str | None:
        """Only the engine sees the index at the moment that the graph stands for."""
        engine.send(path)
        return engine.receive(tuple[str | None])[0]

    resolver = FileResolver(db, Project(db, name, dict(db.execute("SELECT path, id FROM files")), text))
    with contextlib.suppress(ConnectionError):
        while True:
            engine.send([resolver.resolve(path) for path in engine.receive(list[str])])


if __name__ == "__main__":
    main()
