"""The parsing processes: started when there is work, replaced when one dies, gone when idle.

While files are being edited, one stays.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable

import msgspec

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index import PARSE_WORKER
from ctxdeck.engine.index.records import Analysis, FileRecord, Task
from ctxdeck.engine.system.processes import usable_cores
from ctxdeck.engine.system.workers import Child, StartFailed, started_ahead

log = logging.getLogger(__name__)

MAX_WORKERS = 16
FILES_PER_WORKER = 24
BATCH_FILES = 16
BATCH_BYTES = 150_000
# The parser has a shorter deadline of its own. This one catches a worker that hangs.
FILE_SECONDS = 60.0
LINGER_SECONDS = 20.0
# Starting a worker and its grammar takes longer than all else that an edit needs.
LINGER_AFTER_EDIT_SECONDS = 600.0
START_ATTEMPTS = 3


class ParsePool:
    """Each worker has a thread here, which passes results to `deliver` and stalls for as long as that blocks."""

    def __init__(
        self, root: str, deliver: Callable[[Task, Analysis], None], fail: Callable[[Exception], None]
    ) -> None:
        self._root = root
        self._fail = fail
        self._deliver = deliver
        self._tasks: deque[Task] = deque()
        self._changed = threading.Condition()
        self._threads = 0
        self._children: set[Child] = set()
        self._closed = self._has_edits = False
        for child in started_ahead.pop(PARSE_WORKER, ()):
            self._add_thread(child)

    def submit(self, tasks: list[Task], *, urgent: bool) -> None:
        with self._changed:
            (self._tasks.extendleft if urgent else self._tasks.extend)(tasks)
            self._has_edits |= urgent and any(task.known_digest for task in tasks)
            wanted = min(-(-len(self._tasks) // FILES_PER_WORKER), usable_cores(), MAX_WORKERS)
            while self._threads < wanted:
                self._add_thread(None)
            self._changed.notify(wanted)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._tasks.clear()
            self._changed.notify_all()
            for child in self._children:
                child.kill()

    def _add_thread(self, starting: Child | None) -> None:
        self._threads += 1
        threading.Thread(target=self._run, args=(starting,), name="parse", daemon=True).start()

    def _run(self, starting: Child | None) -> None:
        try:
            self._feed_worker(self._start_child(starting) if starting else None)
        except Exception as error:
            # The tasks that this thread took would otherwise be waited for without end.
            self._fail(error)

    def _feed_worker(self, child: Child | None) -> None:
        while batch := self._next_batch():
            # A worker answers once it has parsed all that it was sent, so after a failure the files go singly.
            at_once = len(batch)
            while batch and not self._closed:
                try:
                    child = child or self._start_child()
                    child.send(sent := list(batch)[:at_once])
                    for _ in sent:
                        analysis = child.receive(Analysis, FILE_SECONDS)
                        self._deliver(batch.popleft(), analysis)
                except OSError as error:
                    self._end_child(child)
                    child = None
                    if at_once == 1 and not self._closed:
                        self._retry_or_skip(batch, error)
                    at_once = 1
        self._end_child(child)

    def _next_batch(self) -> deque[Task]:
        """Empty when this thread should end."""
        batch: deque[Task] = deque()
        with self._changed:
            self._changed.wait_for(lambda: self._tasks or self._closed, LINGER_SECONDS)
            if self._threads == 1 and self._has_edits:
                self._changed.wait_for(lambda: self._tasks or self._closed, LINGER_AFTER_EDIT_SECONDS)
            # Batches shrink towards the end, so that all workers finish together.
            size, files = 0, min(BATCH_FILES, 1 + len(self._tasks) // (2 * self._threads))
            while self._tasks and len(batch) < files and size < BATCH_BYTES:
                batch.append(self._tasks.popleft())
                size += batch[-1].stamp[0]
            self._threads -= not batch
        return batch

    def _retry_or_skip(self, batch: deque[Task], error: OSError) -> None:
        """The first unanswered file is tried again as it is, since a worker can be killed from outside.
        After that it is chunked by lines, and after that skipped.
        """
        task = batch.popleft()
        failure = "the parser timed out" if isinstance(error, TimeoutError) else "the parser crashed"
        log.warning("%s: %s (%s)", task.path, failure, error)
        if task.failure:
            record = FileRecord(
                task.path, task.stamp, task.settings.key(), reason=f"unreadable: {failure} on it"
            )
            self._deliver(task, Analysis(record))
        elif task.retried or isinstance(error, TimeoutError):
            batch.appendleft(msgspec.structs.replace(task, failure=failure))
        else:
            batch.appendleft(msgspec.structs.replace(task, retried=True))

    def _start_child(self, starting: Child | None = None) -> Child:
        """Tries again, since a worker can be killed from outside while it starts."""
        for _ in range(START_ATTEMPTS):
            try:
                child, starting = starting or Child(PARSE_WORKER, self._root, wait=False), None
                child.wait_until_started()
            except StartFailed as error:
                failure = f"the parsing process does not start ({error}). See the engine's log"
            else:
                with self._changed:
                    self._children.add(child)
                return child
        raise EngineError("index_failed", failure, 500)

    def _end_child(self, child: Child | None) -> None:
        if child:
            with self._changed:
                self._children.discard(child)
            child.close()
