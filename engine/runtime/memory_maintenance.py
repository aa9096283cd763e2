"""Memory's background work: vectors, expiry and backups."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.anchors import owner_anchors
from ctxdeck.engine.memory.decisions.code_reader import keep_code, kept_code
from ctxdeck.engine.memory.embeddings import embed_pending
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.memory.store.expiry import expire
from ctxdeck.engine.memory.stranded import note_repository
from ctxdeck.engine.runtime.engine import Engine

log = logging.getLogger(__name__)

EXPIRE_SECONDS = 600.0
TIMELINE_BACKUP_SECONDS = 3600.0
# A decision is backed up soon after it is made, but backups get no more than a share of the time.
REST_SECONDS = 1.0
BACKUP_SHARE = 0.01


class MemoryMaintenance:
    def __init__(self, engine: Engine, store: MemoryStore, profile: MemoryStore, code: WorktreeCode) -> None:
        self._code = code
        self._engine = engine
        self._stores = (store, profile)
        self._woken = threading.Event()
        self._closing = threading.Event()
        self._model = ""
        self._expiry_due = 0.0
        self._backup_allowed = 0.0
        self._backup_wanted = False
        self._thread = threading.Thread(target=self._run, name="memory-maintenance", daemon=True)
        engine.index.on_change.append(self._notice_model)
        self._thread.start()

    def wake(self, *, back_up: bool) -> None:
        """`back_up`: something was written that is worth a backup of its own."""
        self._backup_wanted |= back_up
        self._woken.set()

    def close(self) -> None:
        self._closing.set()
        self._woken.set()
        self._thread.join(REST_SECONDS)
        with contextlib.suppress(EngineError, OSError):
            self._note_repository()

    def _notice_model(self) -> None:
        embedder = self._engine.index.embedder()
        if embedder and embedder.model != self._model:
            self._model = embedder.model
            self._woken.set()

    def _run(self) -> None:
        self._try(self._note_repository)
        self._try(self._keep_missing_code)
        while not self._closing.is_set():
            self._woken.clear()
            for task in (self._expire, self._back_up, self._embed):
                self._try(task)
            self._closing.wait(REST_SECONDS)
            self._woken.wait(
                max(0, self._backup_allowed - time.monotonic()) if self._backup_wanted else EXPIRE_SECONDS
            )

    def _try(self, task: Callable[[], None]) -> None:
        try:
            if not self._closing.is_set():
                task()
        except Exception as error:
            log.warning("Memory maintenance failed: %s", error)

    def _note_repository(self) -> None:
        note_repository(self._engine.project)

    def _keep_missing_code(self) -> None:
        """For decisions from before code was kept. Code with the same digest is the code that was confirmed."""
        with self._stores[0].read() as db:
            missing = [
                (number, each) for number, each in owner_anchors(db) if not kept_code(db, number, each)
            ]
        for number, anchor in missing:
            code = self._code.excerpt(self._code.in_place(anchor))
            if code.now and code.anchor.digest == anchor.digest and not self._closing.is_set():
                with self._stores[0].write() as db:
                    keep_code(db, number, code)

    def _expire(self) -> None:
        if time.monotonic() >= self._expiry_due:
            self._expiry_due = time.monotonic() + EXPIRE_SECONDS
            expire(self._stores[0], self._engine.settings.memory.payload_days, time.time())

    def _back_up(self) -> None:
        started = time.monotonic()
        if started < self._backup_allowed:
            return
        wanted, self._backup_wanted = self._backup_wanted, False
        for store in self._stores:
            if store.backups.is_behind() and (wanted or store.backups.age() > TIMELINE_BACKUP_SECONDS):
                store.back_up()
        self._backup_allowed = started + (time.monotonic() - started) / BACKUP_SHARE

    def _embed(self) -> None:
        for store in self._stores:
            while (embedder := self._engine.index.embedder()) and store.path.exists():
                if self._closing.is_set() or not embed_pending(store, embedder):
                    break
