"""Starting parsers before the engine's own imports, which leave the other cores idle for a third of a second."""

import contextlib
from pathlib import Path

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index import PARSE_WORKER
from ctxdeck.engine.system.processes import usable_cores
from ctxdeck.engine.system.workers import start_ahead


def start_parsers(root: str) -> None:
    """One for whatever has changed, and a second if a first build is to come."""
    if usable_cores() == 1:
        return
    start_ahead(PARSE_WORKER, root)

    from ctxdeck.engine.workspace.catalog import is_indexed
    from ctxdeck.engine.workspace.project import Project
    from ctxdeck.engine.workspace.settings import LiveSettings

    # The engine meets any failure again, and reports it.
    with contextlib.suppress(EngineError, OSError):
        if not is_indexed(Project.open(Path(root), LiveSettings(Path(root)).refresh().settings)):
            start_ahead(PARSE_WORKER, root)
