"""The thread that keeps the edits which the index sees, and tells listeners when a commit moves HEAD."""

import logging
import threading
import time

from ctxdeck.engine.index.edits import Edit
from ctxdeck.engine.memory.privacy import redact_personal_data
from ctxdeck.engine.review.keeping import TOPIC, keep
from ctxdeck.engine.review.reviewer import Reviewer
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.runtime.memory import MemoryPart
from ctxdeck.engine.workspace.secrets import redact_secrets
from ctxdeck.engine.workspace.stamps import stamp_of

log = logging.getLogger(__name__)

HEAD_SECONDS = 1.0
UNCLAIMED_SECONDS = 30.0
MAX_UNCLAIMED = 200
INDEX_PATIENCE = 1.0


class ReviewPart(Part):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        memory = engine.part(MemoryPart)
        self._store = memory.store
        self.reviewer = Reviewer(engine.project, memory.store, memory.code, self._without_personal_data)
        self._unclaimed: list[Edit] = []
        self._keeping = threading.Lock()
        self._woken = threading.Event()
        self._look = self._closed = False
        self._head = self._head_stamps()
        engine.index.on_change.append(self._woken.set)
        self._thread = threading.Thread(target=self._run, name="edits", daemon=True)
        self._thread.start()

    def look(self) -> None:
        """Have the index look for edits now, so that those of two calls or two turns are not seen as one."""
        self._look = True
        self._woken.set()

    def catch_up(self) -> str:
        """Keep every edit that has been made. Returns why some may be missing, or nothing."""
        behind = self.engine.index.catch_up(build=False, patience=INDEX_PATIENCE)
        self._keep()
        if not self.engine.settings.memory.payload_days:
            return "No edits are kept, since memory.payload_days is 0."
        return f"Edits are seen by the index: {behind}" if behind else ""

    def close(self) -> None:
        self._closed = True
        self._woken.set()
        self._thread.join(INDEX_PATIENCE)

    def _run(self) -> None:
        while not self._closed:
            woken = self._woken.wait(HEAD_SECONDS)
            self._woken.clear()
            try:
                if self._look:
                    self._look = False
                    self.engine.index.start(build=False)
                if woken:
                    self._keep()
                if self._head != (head := self._head_stamps()):
                    self._head = head
                    self.reviewer.head_moved()
                    self.engine.events.publish(TOPIC, {"refs": []})
            except Exception as error:
                log.warning("Cannot keep edits for review: %s", error)

    def _keep(self) -> None:
        with self._keeping:
            edits = [*self._unclaimed, *self.engine.index.contents.edits.take()]
            self._unclaimed = []
            if edits and self.engine.settings.memory.payload_days:
                left = keep(self._store, str(self.engine.project.root), edits, self._scrub)
                recent = time.time() - UNCLAIMED_SECONDS
                self._unclaimed = [edit for edit in left if edit.at > recent][-MAX_UNCLAIMED:]

    def _scrub(self, text: str, path: str) -> str:
        redacted = self.engine.settings.indexer.redact_secrets
        return self._without_personal_data(text if redacted else redact_secrets(text, path))

    def _without_personal_data(self, text: str) -> str:
        return redact_personal_data(text) if self.engine.settings.memory.redact_pii else text

    def _head_stamps(self) -> object:
        repository = self.engine.project.repository
        return repository and [stamp_of(repository.git_dir / name) for name in ("HEAD", "logs/HEAD")]
