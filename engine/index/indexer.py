"""The one thread that changes the index. It plans jobs, hands files to the workers and commits in batches."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from ctxdeck.engine.api.index import Pause, Progress
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.jobs import Job
from ctxdeck.engine.index.locking import BuildSlot
from ctxdeck.engine.index.parse_pool import ParsePool
from ctxdeck.engine.index.records import Analysis, Recipe, Task
from ctxdeck.engine.index.sqlite import is_damage
from ctxdeck.engine.index.tracker import Tracker
from ctxdeck.engine.workspace.catalog import is_indexed, mark_indexed
from ctxdeck.engine.workspace.guard import size_pause
from ctxdeck.engine.workspace.listing import EVERYTHING
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.stamps import Stamp

log = logging.getLogger(__name__)

T = TypeVar("T")

BULK_FILES = 100
"""More files than this are a build: it takes its turn among projects, and edits overtake it."""
COMMIT_SECONDS = 0.25
MAX_UNCOMMITTED = 400


class Indexer:
    def __init__(
        self, project: Project, contents: Contents, tracker: Tracker, notify: Callable[[], None]
    ) -> None:
        self.tracker = tracker
        self.too_large: Pause | None = None
        self.error: Exception | None = None
        self.jobs: tuple[Job, ...] = ()
        """Those not yet done."""
        self._project = project
        self._contents = contents
        self._notify = notify
        self._inbox: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(MAX_UNCOMMITTED)
        self._jobs_lock = threading.Lock()
        self._pool = ParsePool(str(project.root), self._deliver)
        self._slot = BuildSlot()
        self._expected: dict[str, Task] = {}
        self._queued: list[Task] = []
        self._arrived: dict[str, Analysis] = {}
        self._committed_at = 0.0
        self._done = 0
        self._loaded = False
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)
        self._thread.start()

    @property
    def progress(self) -> Progress:
        return Progress(self._done, self._done + len(self._expected), bool(self._queued))

    def stamps(self) -> dict[str, Stamp]:
        """What the index holds, or is about to."""
        expected = self._expected.copy()
        held = {path: record.stamp for path, record in self._contents.records.copy().items()}
        return held | {path: task.stamp for path, task in expected.items()}

    def submit(self, job: Job) -> Job:
        with self._jobs_lock:
            self.jobs += (job,)
        self._inbox.put(lambda: self._plan(job))
        return job

    def run(self, action: Callable[[], T]) -> Future[T]:
        """Do something on the indexer's thread, between batches."""
        future: Future[T] = Future()

        def perform() -> None:
            try:
                future.set_result(action())
            except Exception as error:
                future.set_exception(error)

        self._inbox.put(perform)
        return future

    def load(self) -> None:
        if not self._loaded:
            self._contents.load()
            self._loaded = True
            self._notify()

    def abandon(self, error: Exception | None = None) -> None:
        """Drop the work in hand, and end the jobs that were waiting for it."""
        self._pool.close()
        self._pool = ParsePool(str(self._project.root), self._deliver)
        self._expected, self._queued, self._arrived = {}, [], {}
        self.error = error
        for job in self.jobs:
            if job.planned.is_set():
                job.error = error
                job.remaining.clear()

    def close(self) -> None:
        self._inbox.put(None)
        self._thread.join(5)
        self._pool.close()
        self.tracker.close()

    def _run(self) -> None:
        while True:
            try:
                step = self._inbox.get(timeout=COMMIT_SECONDS if self._expected else None)
            except queue.Empty:
                step = self.load
            if step is None:
                return
            try:
                step()
                self._advance()
            except Exception as error:
                self._fail(error)
            self._finish_jobs()

    def _fail(self, error: Exception) -> None:
        log.error("Indexing failed", exc_info=error)
        # Changes that were drained are lost with the work, so the next answer has to start with a sweep.
        self.tracker.close()
        self.abandon(error)
        if is_damage(error):
            self._contents.discard()

    def _plan(self, job: Job) -> None:
        try:
            self.load()
            while self._scan(job):
                pass
        finally:
            job.planned.set()
        self._notify()

    def _scan(self, job: Job) -> bool:
        """Start on what differs. True if new folders came under watch, which calls for another look."""
        records, whole = self._contents.records, EVERYTHING in job.scopes
        known = records.keys() | self._expected.keys() if self._expected else records.keys()
        found, gone = self.tracker.scan(job.scopes, known)
        added = sum(path not in known for path in found)
        if whole or added:
            self.too_large = size_pause(len(known) + added - len(gone), self.tracker.settings)
        if self.too_large:
            self.tracker.close()
            if not job.asked:
                return False
        if whole:
            self.error = None
        if not is_indexed(self._project):
            mark_indexed(self._project)
        self._start(job, found)
        self._remove(job, gone)
        return job.follows and not self.too_large and self.tracker.follow(job.scopes, found)

    def _start(self, job: Job, found: dict[str, Stamp]) -> None:
        recipe = Recipe.of(self.tracker.settings)
        recipe_key = recipe.key()
        tasks = []
        for path, stamp in found.items():
            record, expected = self._contents.records.get(path), self._expected.get(path)
            if expected and (expected.stamp, expected.recipe) == (stamp, recipe):
                if job.asked:
                    job.remaining.add(path)
                continue
            reusable = record if record and record.recipe == recipe_key and not job.full else None
            if expected or reusable is None or reusable.stamp != stamp:
                tasks.append(Task(path, stamp, recipe, reusable.digest if reusable else ""))
                self._arrived.pop(path, None)
        self._expected.update({task.path: task for task in tasks})
        job.remaining.update(task.path for task in tasks)
        if len(tasks) > BULK_FILES:
            self._queued += tasks
            self._take_turn()
        else:
            self._pool.submit(tasks, urgent=True)

    def _remove(self, job: Job, gone: list[str]) -> None:
        for path in gone:
            self._expected.pop(path, None)
            self._arrived.pop(path, None)
        for waiting in self.jobs:
            waiting.remaining.difference_update(gone)
        if stored := [path for path in gone if path in self._contents.records]:
            self._contents.commit([], stored)
            job.removed += len(stored)

    def _take_turn(self) -> None:
        if self._queued and self._slot.try_take(self.tracker.settings.max_concurrent):
            self._pool.submit(self._queued, urgent=False)
            self._queued = []

    def _deliver(self, task: Task, analysis: Analysis) -> None:
        """Called by the pool's threads, which wait here when the store cannot keep up."""
        self._room.acquire()
        self._contents.lock.give_way()
        self._inbox.put(lambda: self._accept(task, analysis))

    def _accept(self, task: Task, analysis: Analysis) -> None:
        self._room.release()
        expected = self._expected.get(task.path)
        if expected and expected.is_same_work(task):
            self._arrived[task.path] = analysis

    def _advance(self) -> None:
        self._take_turn()
        arrived = self._arrived
        overdue = time.monotonic() - self._committed_at > COMMIT_SECONDS or len(arrived) >= MAX_UNCOMMITTED
        if not arrived or not (
            overdue or any(j.remaining and j.remaining <= arrived.keys() for j in self.jobs)
        ):
            return
        self._contents.commit(list(arrived.values()), ())
        self._arrived, self._committed_at = {}, time.monotonic()
        self._done += len(arrived)
        for path in arrived:
            del self._expected[path]
        for job in self.jobs:
            job.updated += sum(
                path in job.remaining and one.content is not None for path, one in arrived.items()
            )
            job.remaining.difference_update(arrived)
        self._notify()

    def _finish_jobs(self) -> None:
        finished = [job for job in self.jobs if job.planned.is_set() and not job.remaining]
        if not self._expected:
            self._slot.release()
            self._done = 0
        if finished:
            with self._jobs_lock:
                self.jobs = tuple(job for job in self.jobs if job not in finished)
            for job in finished:
                job.done.set()
            self._notify()
