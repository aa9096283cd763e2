"""The memory stores of a running engine, and the events that their changes publish."""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import msgspec

from ctxdeck.engine.agents.deliveries import Deliveries
from ctxdeck.engine.api.memory import Scope
from ctxdeck.engine.api.sessions import Changed, MemoryStatus
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.anchors import AnchorFinder
from ctxdeck.engine.memory.embeddings import Embedding, embed_pending
from ctxdeck.engine.memory.sessions.delivered import Delivered
from ctxdeck.engine.memory.status import memory_status, recent_notices
from ctxdeck.engine.memory.store.change_log import ChangeFollower
from ctxdeck.engine.memory.store.database import MemoryRestored, MemoryStore
from ctxdeck.engine.memory.stranded import StrandedMemory, is_new_clone, stranded_memory
from ctxdeck.engine.service.engine import Engine, Part
from ctxdeck.engine.service.memory_lookup import IndexLookup
from ctxdeck.engine.service.memory_maintenance import MemoryMaintenance
from ctxdeck.engine.service.memory_sharing import SharedFileFollower
from ctxdeck.engine.service.registry import Call, H, Reply
from ctxdeck.engine.service.stores import open_memory, open_profile
from ctxdeck.engine.storage.sqlite import Connection

log = logging.getLogger(__name__)

# This engine's own writes are published at once. Polling is for those of other processes.
POLL_SECONDS = 0.25
UNHEARD_POLL_SECONDS = 2.0
BATCH_SECONDS = 0.02
STATUS_SECONDS = 5.0
EMBEDDED_AT_ONCE = 16


class MemoryPart(Part):
    """Follows the change log and publishes each topic in it, and `memory_status`, as events."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.store = open_memory(engine.project)
        self.profile = open_profile()
        self.delivered = Delivered(self.store)
        self.code = WorktreeCode(engine.project, self.store)
        self.lookup = IndexLookup(engine.index)
        self.finder = AnchorFinder(self.code, self.lookup)
        self.maintenance = MemoryMaintenance(engine, self.store, self.profile, self.code)
        self.shared = SharedFileFollower(engine, self.store, self.code)
        self.background = ThreadPoolExecutor(2, "memory-hook")
        """For work that a hook waits for only so long."""
        self._changes = ChangeFollower(self.store)
        self._closing = threading.Event()
        self._status: MemoryStatus | None = None
        self._status_at = 0.0
        self._last_failure = ""
        self._follow_once(first=True)
        self._follower = threading.Thread(target=self._follow, name="memory-changes", daemon=True)
        self._follower.start()

    def store_of(self, scope: Scope) -> MemoryStore:
        return self.profile if scope == "profile" else self.store

    @contextlib.contextmanager
    def reading(self) -> Iterator[dict[Scope, Connection]]:
        """The project's memory and, once there is one, the profile."""
        with contextlib.ExitStack() as held:
            sources: dict[Scope, Connection] = {"project": held.enter_context(self.store.read())}
            if self.profile.path.exists():
                sources["profile"] = held.enter_context(self.profile.read())
            yield sources

    def embedding_of(self, text: str, *, query: bool = False) -> Embedding | None:
        """None without a model. The newest memories are embedded first, so that none is missed."""
        if (embedder := self.lookup.embedder()) is None:
            return None
        try:
            for store in (self.store, self.profile):
                if store.path.exists():
                    embed_pending(store, embedder, among_latest=EMBEDDED_AT_ONCE)
            return Embedding.of(embedder, text, query=query)
        except EngineError as error:
            log.warning("Matching memories by words alone: %s", error)
            return None

    def stranded(self) -> str:
        """What to say of memory that an earlier clone left behind, while this clone is new."""
        return self._stranded[0].sentence() if self._stranded and self._stranded[0].folder.exists() else ""

    def notices(self) -> list[str]:
        with self.store.read() as db:
            return [*recent_notices(db), *filter(None, [self.stranded()])]

    def status(self) -> MemoryStatus:
        self.shared.catch_up()
        notices = [*self.notices(), *filter(None, [self.shared.problem])]
        return msgspec.structs.replace(memory_status(self.store), notices=notices)

    @functools.cached_property
    def _stranded(self) -> list[StrandedMemory]:
        try:
            return stranded_memory(self.engine.project) if is_new_clone(self.engine.project) else []
        except (EngineError, OSError) as error:
            log.warning("Cannot look for the memory of an earlier clone: %s", error)
            return []

    def close(self) -> None:
        self.background.shutdown(wait=False, cancel_futures=True)
        self.maintenance.close()
        self._closing.set()
        self.store.written.set()
        self._follower.join(POLL_SECONDS)
        self.store.close()
        self.profile.close()

    def _follow(self) -> None:
        while True:
            self.store.written.wait(POLL_SECONDS if self.engine.events.heard else UNHEARD_POLL_SECONDS)
            if self._closing.wait(BATCH_SECONDS if self.store.written.is_set() else 0):
                return
            self.store.written.clear()
            self._follow_once()

    def _follow_once(self, *, first: bool = False) -> None:
        try:
            # A broken settings file must not stop the events.
            with contextlib.suppress(EngineError):
                if not first:
                    self.engine.live_settings.refresh()
                    self.shared.catch_up()
            changed = self._changes.poll()
            for topic, refs in changed.items():
                self.engine.events.publish(topic, Changed(refs))
            if "memory" in changed or "summary" in changed:
                self.maintenance.wake(back_up="memory" in changed)
            # Time alone changes the status, when an agent dies or falls silent.
            if self.engine.events.heard and (changed or time.monotonic() > self._status_at + STATUS_SECONDS):
                self._publish_status()
        except Exception as error:
            if str(error) != self._last_failure:
                log.warning("Cannot follow changes to memory: %s", error)
            self._last_failure = str(error)

    def _publish_status(self) -> None:
        status = self.status()
        if status != self._status:
            self.engine.events.publish("memory_status", status)
        self._status, self._status_at = status, time.monotonic()


def memory_of(call: Call) -> MemoryPart:
    return call.engine.part(MemoryPart)


def deliveries_of(call: Call) -> Deliveries:
    return Deliveries(memory_of(call).delivered, call.required_session, call.sent)


def surviving_damage(handler: H) -> H:
    """Run an operation again if it met a damaged memory file, which has been restored by then."""

    @functools.wraps(handler)
    def run(call: Call, params: Any) -> Reply[Any]:
        try:
            return handler(call, params)
        except MemoryRestored:
            return handler(call, params)

    return cast(H, run)
