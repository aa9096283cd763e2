"""Following the decisions file that a project names."""

import threading
from typing import TYPE_CHECKING

from ctxdeck.engine.api.memory import SharedFileStatus
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.runtime.engine import Engine
from ctxdeck.engine.workspace.stamps import stamp_of

if TYPE_CHECKING:
    from ctxdeck.engine.memory.sharing.shared_file import SharedFile


class SharedFileFollower:
    def __init__(self, engine: Engine, store: MemoryStore, code: WorktreeCode) -> None:
        self._engine = engine
        self._store = store
        self._code = code
        self._lock = threading.Lock()
        self._seen: object = None
        self._file: SharedFile | None = None
        self.problem = ""

    def catch_up(self) -> None:
        """Put the file's news in the inbox. If it has not changed, this costs one `stat`."""
        name = self._engine.settings.memory.decisions_file
        with self._lock:
            seen = name and (
                name,
                stamp_of(self._engine.project.root / name.replace("\0", ""), follow_links=True),
            )
            if seen == (self._seen or ""):
                return
            self.problem = self._offer(name) if name else ""
            self._seen = seen
            with self._store.write() as db:
                note_change(db, "shared_file")

    def status(self) -> SharedFileStatus | None:
        self.catch_up()
        if not (name := self._engine.settings.memory.decisions_file):
            return None
        try:
            return (
                self._file.status()
                if self._file and not self.problem
                else SharedFileStatus(name, 0, self.problem)
            )
        except EngineError as error:
            return SharedFileStatus(name, 0, error.message)

    def _offer(self, name: str) -> str:
        # Most projects name no file, and need no Markdown parser.
        from ctxdeck.engine.memory.sharing.shared_file import SharedFile, named_file

        try:
            path = named_file(self._engine.project, name)
            if self._file is None or self._file.path != path:
                scrub = Scrubber(self._engine.settings.memory.redact_pii)
                self._file = SharedFile(self._store, self._code, scrub, path)
            self._file.offer()
        except EngineError as error:
            if error.code != "bad_decisions_file":
                raise
            return Scrubber(False).text(error.message)
        return ""
