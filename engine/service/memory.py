"""The engine's hold on memory, and the ways in which other features plug into it."""

import functools
import logging
import threading
import time
from collections.abc import Callable
from typing import Any, cast

from ctxdeck.engine.api.sessions import Changed, MemoryStatus
from ctxdeck.engine.memory.changes import ChangeFollower
from ctxdeck.engine.memory.delivered import Delivered
from ctxdeck.engine.memory.status import memory_status
from ctxdeck.engine.memory.store import MemoryRestored
from ctxdeck.engine.memory.tool_use import ToolUse
from ctxdeck.engine.service.engine import Engine, Part
from ctxdeck.engine.service.registry import Call, H, Reply
from ctxdeck.engine.service.stores import open_memory, open_profile

log = logging.getLogger(__name__)

# This engine's own writes are published at once. Polling is for those of other processes.
POLL_SECONDS = 0.25
UNHEARD_POLL_SECONDS = 2.0
BATCH_SECONDS = 0.02
STATUS_SECONDS = 5.0


class MemoryPart(Part):
    """Follows the change log and publishes each topic in it, and `memory_status`, as events."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.store = open_memory(engine.project)
        self.profile = open_profile()
        self.delivered = Delivered(self.store)
        self._changes = ChangeFollower(self.store)
        self._closing = threading.Event()
        self._status: MemoryStatus | None = None
        self._status_at = 0.0
        self._last_failure = ""
        self._follow_once()
        threading.Thread(target=self._follow, name="memory-changes", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self.store.written.set()
        self.store.close()
        self.profile.close()

    def _follow(self) -> None:
        while True:
            self.store.written.wait(POLL_SECONDS if self.engine.events.heard else UNHEARD_POLL_SECONDS)
            if self._closing.wait(BATCH_SECONDS if self.store.written.is_set() else 0):
                return
            self.store.written.clear()
            self._follow_once()

    def _follow_once(self) -> None:
        try:
            changed = self._changes.poll()
            for topic, refs in changed.items():
                self.engine.events.publish(topic, Changed(refs))
            # Time alone changes the status, when an agent dies or falls silent.
            if self.engine.events.heard and (changed or time.monotonic() > self._status_at + STATUS_SECONDS):
                self._publish_status()
        except Exception as error:
            if str(error) != self._last_failure:
                log.warning("Cannot follow changes to memory: %s", error)
            self._last_failure = str(error)

    def _publish_status(self) -> None:
        status = memory_status(self.store)
        if status != self._status:
            self.engine.events.publish("memory_status", status)
        self._status, self._status_at = status, time.monotonic()


def memory_of(call: Call) -> MemoryPart:
    return call.engine.part(MemoryPart)


def surviving_damage(handler: H) -> H:
    """Run an operation again if it met a damaged memory file, which has been restored by then."""

    @functools.wraps(handler)
    def run(call: Call, params: Any) -> Reply[Any]:
        try:
            return handler(call, params)
        except MemoryRestored:
            return handler(call, params)

    return cast(H, run)


ToolCallListener = Callable[[Call, ToolUse], None]
CompactionListener = Callable[[Call], None]

TOOL_CALL_LISTENERS: list[ToolCallListener] = []
COMPACTION_LISTENERS: list[CompactionListener] = []
LEFT_OUT_OF_TIMELINE: set[str] = set()


def on_tool_call(listener: ToolCallListener) -> ToolCallListener:
    """Hear once of each successful call that an adapter reports and that the engine did not answer itself."""
    TOOL_CALL_LISTENERS.append(listener)
    return listener


def on_compaction(listener: CompactionListener) -> CompactionListener:
    """Hear that `call.session` was compacted, after its record of deliveries has been cleared."""
    COMPACTION_LISTENERS.append(listener)
    return listener


def leave_out_of_timeline(*operations: str) -> None:
    """For operations that only carry an adapter's reports. They still open their session."""
    LEFT_OUT_OF_TIMELINE.update(operations)


def tell(listeners: list[Any], *news: object) -> None:
    for listener in listeners:
        try:
            listener(*news)
        except Exception:
            log.exception("%s failed", listener.__name__)
