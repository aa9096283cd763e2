"""The UI's only way to the engine: calls run on threads, and their results come back on the UI's loop."""

import asyncio
import contextlib
import contextvars
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import msgspec
from textual.dom import DOMNode
from textual.screen import Screen

from ctxdeck.engine.client import Client, EngineError, EventStream
from ctxdeck.widgets.parts.textual_internals import FaultTolerant

if TYPE_CHECKING:
    from ctxdeck.engine.local_memory import LocalMemory

T = TypeVar("T")
Failed = Callable[[EngineError], object]
Listener = Callable[[str, Any], object]

CONNECTED = "connected"
"""An event of the link's own: the engine is there, for the first time or again."""
LOST = "lost"
"""An event of the link's own, whose data says why the engine is away."""
SLOW = "slow"
"""An event of the link's own: a job has been running for `SLOW_SECONDS`."""
SLOW_SECONDS = 3.0
RETRY_SECONDS = (0.2, 0.5, 1.0, 2.0, 5.0)
# One slow question must not hold up the next, and fast typing must not pile up threads.
MAX_RUNNING_PER_SLOT = 2


@dataclass(eq=False)
class _Job:
    owner: DOMNode
    question: object
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Failed
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    alarm: asyncio.TimerHandle | None = None


@dataclass
class _Slot:
    keeps_all: bool
    wanted: object = None
    running: list[_Job] = field(default_factory=list)
    waiting: deque[_Job] = field(default_factory=deque)

    def can_start(self, job: _Job) -> bool:
        if self.keeps_all:
            return not self.running
        repeats = any(other.question == job.question for other in self.running)
        return len(self.running) < MAX_RUNNING_PER_SLOT and not repeats


class EngineLink:
    """Use it from the UI thread only. Its threads are daemons, so a frozen engine cannot delay quitting."""

    def __init__(self, client: Client, on_fault: Callable[[Exception], None]) -> None:
        self.client = client
        self.on_fault = on_fault
        self._slots: dict[tuple[DOMNode, str], _Slot] = {}
        self._closed = threading.Event()
        self._stream: EventStream | None = None
        self._listener: Listener = lambda kind, data: None

    @property
    def busy(self) -> bool:
        return bool(self._slots)

    def fetch(self, operation: str, params: Mapping[str, Any], kind: type[T]) -> tuple[T, str]:
        """The typed result and its text. This blocks: call it only inside a job's `work`."""
        answer = self.client.call(operation, params)
        try:
            return msgspec.convert(answer.data, kind), answer.text
        except msgspec.ValidationError as error:
            message = f"The engine's answer to {operation} is not understood ({error}). Run `ctxdeck stop`."
            raise EngineError("bad_answer", message) from None

    def latest(
        self,
        owner: DOMNode,
        slot: str,
        question: object,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Failed,
    ) -> None:
        """Run `work` on a thread. Its outcome is dropped if the slot has moved on to another question.

        An answer to the same question still arrives, so that a stream of refreshes cannot starve a view.
        """
        state = self._slots.setdefault((owner, slot), _Slot(keeps_all=False))
        state.wanted = question
        state.waiting = deque([_Job(owner, question, work, done, failed)])
        self._advance((owner, slot))

    def in_order(
        self, owner: DOMNode, work: Callable[[], T], done: Callable[[T], object], failed: Failed
    ) -> None:
        """For changes: each of an owner's jobs runs, one after the other."""
        state = self._slots.setdefault((owner, ""), _Slot(keeps_all=True))
        state.waiting.append(_Job(owner, None, work, done, failed))
        self._advance((owner, ""))

    def drop(self, owner: DOMNode, slot: str) -> None:
        if state := self._slots.get((owner, slot)):
            state.wanted = None
            state.waiting.clear()

    def follow(self, listener: Listener) -> None:
        """Hear every event until `close`. An engine that goes away is started again."""
        self._listener = listener
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()

        def tell(kind: str, data: Any) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(self._guarded, listener, kind, data, context=context)

        threading.Thread(target=self._listen, args=(tell,), name="events", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._stream:
            self._stream.close()

    def _listen(self, tell: Listener) -> None:
        failures = 0
        while not self._closed.is_set():
            reason = "The engine stopped."
            try:
                self._stream = self.client.events()
                if self._closed.is_set():
                    self._stream.close()
                tell(CONNECTED, None)
                for kind, data in self._stream:
                    failures = 0
                    tell(kind, data)
            except EngineError as error:
                reason = error.message
            tell(LOST, reason)
            self._closed.wait(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])
            failures += 1

    def _advance(self, key: tuple[DOMNode, str]) -> None:
        slot = self._slots[key]
        if self._closed.is_set():
            slot.waiting.clear()
        if slot.waiting and slot.can_start(slot.waiting[0]):
            job = slot.waiting.popleft()
            slot.running.append(job)
            loop = asyncio.get_running_loop()
            job.alarm = loop.call_later(SLOW_SECONDS, self._guarded, self._listener, SLOW, None)
            threading.Thread(target=self._run, args=(loop, key, job), name="job", daemon=True).start()
        if not slot.running:
            del self._slots[key]

    def _run(self, loop: asyncio.AbstractEventLoop, key: tuple[DOMNode, str], job: _Job) -> None:
        outcome: tuple[Callable[[Any], object], object]
        try:
            outcome = (job.done, job.work())
        except EngineError as error:
            outcome = (job.failed, error)
        except Exception as error:
            outcome = (self.on_fault, error)
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(self._finish, key, job, *outcome, context=job.context)

    def _finish(
        self, key: tuple[DOMNode, str], job: _Job, then: Callable[[Any], object], value: object
    ) -> None:
        slot = self._slots[key]
        slot.running.remove(job)
        if job.alarm:
            job.alarm.cancel()
        wanted = slot.keeps_all or slot.wanted == job.question
        self._advance(key)
        if wanted and job.owner.is_attached and job.owner.is_running:
            self._guarded(then, value)

    def _guarded(self, callback: Callable[..., object], *arguments: object) -> None:
        try:
            if not self._closed.is_set():
                callback(*arguments)
        except Exception as error:
            self.on_fault(error)


class _HasLink(Protocol):
    link: EngineLink


class Linked(FaultTolerant):
    """Gives a widget or a screen its calls. Without `failed`, an error becomes a notification."""

    @property
    def link(self) -> EngineLink:
        return cast(_HasLink, self.app).link

    def ask(
        self,
        operation: str,
        params: Mapping[str, Any],
        kind: type[T],
        done: Callable[[T], object],
        failed: Failed | None = None,
        *,
        slot: str = "",
    ) -> None:
        """Read something. A later question in the same slot (by default, the operation) replaces this one."""
        link = self.link
        link.latest(
            self,
            slot or operation,
            (operation, dict(params)),
            lambda: link.fetch(operation, params, kind)[0],
            done,
            failed or self.complain,
        )

    def send(
        self,
        operation: str,
        params: Mapping[str, Any],
        kind: type[T],
        done: Callable[[T], object] = lambda _: None,
        failed: Failed | None = None,
    ) -> None:
        """Change something. Never dropped, and in the order sent."""
        link = self.link
        self.perform(lambda: link.fetch(operation, params, kind)[0], done, failed)

    def perform(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Failed | None = None,
    ) -> None:
        """Any other work that blocks, on a thread and in order too."""
        self.link.in_order(self, work, done, failed or self.complain)

    def write_memory(
        self, work: Callable[["LocalMemory"], T], done: Callable[[T], object], failed: Failed | None = None
    ) -> None:
        """What no socket operation may do. Only after a keypress. The store is imported now, off the UI thread."""
        root = self.link.client.root

        def run() -> T:
            from ctxdeck.engine.local_memory import LocalMemory

            return work(LocalMemory(root))

        self.perform(run, done, failed)

    def open_dialog(self, dialog: Screen[T | None], answered: Callable[[T], object]) -> None:
        """Not if the user has moved on: a dialog that came late would take keys meant for something else."""

        def closed(result: T | None) -> None:
            if result is not None:
                answered(result)

        if self.display and self.screen.is_active:
            self.app.push_screen(dialog, closed)

    def report_fault(self, error: Exception) -> None:
        self.link.on_fault(error)

    def complain(self, error: EngineError) -> None:
        self.app.notify(error.message, severity="error")
