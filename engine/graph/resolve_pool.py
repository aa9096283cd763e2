"""Resolving many files on all cores. The engine takes a share itself, and whatever a worker fails to finish."""

import contextlib
import itertools
import logging
import selectors
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from ctxdeck.engine.graph.resolving import Resolution
from ctxdeck.engine.system.workers import Child, StartFailed

log = logging.getLogger(__name__)

WORKER_MODULE = "ctxdeck.engine.graph.resolve_worker"
BATCH_FILES = 64
BATCH_SECONDS = 60.0
STORED_TOGETHER = 64

_MESSAGE: Any = bool | str | list[Resolution]
"""That it has started, a path whose text it needs, or a batch's results."""


class ResolvePool:
    """Each worker has one message under way at a time, so one thread can serve them all between its own files."""

    def __init__(self, paths: list[str], text: Callable[[str], str | None]) -> None:
        self._waiting = deque(paths)
        self._text = text
        self._batches: dict[Child, list[str]] = {}
        self._selector = selectors.DefaultSelector()

    @property
    def waiting(self) -> int:
        """How many files nobody has begun."""
        return len(self._waiting)

    def start_workers(self, count: int, database: str, project: str) -> None:
        """Workers see what is committed by now."""
        with contextlib.suppress(StartFailed):
            for _ in range(count):
                worker = Child(WORKER_MODULE, database, project, wait=False)
                self._batches[worker] = []
                self._selector.register(worker, selectors.EVENT_READ, worker)

    def resolutions(self, resolve: Callable[[str], Resolution]) -> Iterator[list[Resolution]]:
        """Several files' at a time, since they are stored faster together."""
        done: list[Resolution] = []
        while self._waiting or any(self._batches.values()):
            # Windows refuses to wait on nothing.
            if ready := self._batches and self._selector.select(0 if self._waiting else BATCH_SECONDS):
                done += [result for key, _ in ready for result in self._serve(key.data)]
            elif self._waiting:
                # From the other end, since neighbouring files look up the same things.
                done.append(resolve(self._waiting.pop()))
            else:
                log.warning("The processes that resolve the graph do not answer")
                for worker in list(self._batches):
                    self._dismiss(worker)
            # Best just after the workers have been given more, since nobody serves them meanwhile.
            if len(done) >= STORED_TOGETHER * (1 if ready else 4):
                yield done
                done = []
        yield done

    def close(self) -> None:
        for worker in list(self._batches):
            self._dismiss(worker)
        self._selector.close()

    def _serve(self, worker: Child) -> list[Resolution]:
        try:
            message: bool | str | list[Resolution] = worker.receive(_MESSAGE, BATCH_SECONDS)
            if isinstance(message, str):
                worker.send((self._text(message),))
                return []
            # Batches shrink towards the end, so that nobody waits long for the last one.
            size = min(BATCH_FILES, len(self._waiting) // (2 * len(self._batches) + 2))
            if batch := list(itertools.islice(self._waiting, size)):
                worker.send(batch)
        except OSError as error:
            log.warning("A process that resolves the graph has failed: %s", error)
            self._dismiss(worker)
            return []
        self._batches[worker] = [self._waiting.popleft() for _ in batch]
        return [] if isinstance(message, bool) else message

    def _dismiss(self, worker: Child) -> None:
        self._waiting.extend(self._batches.pop(worker))
        self._selector.unregister(worker)
        worker.close()
