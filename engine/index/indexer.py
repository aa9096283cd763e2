"""The one thread that changes the index. It plans jobs, hands files to the workers and commits in batches."""

import contextlib
import functools
import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TypeVar

from ctxdeck.engine.api.index import Pause, Progress
from ctxdeck.engine.api.settings import Indexer as IndexerSettings
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.locking import BuildSlot
from ctxdeck.engine.index.maintenance import Maintenance
from ctxdeck.engine.index.parse_pool import ParsePool
from ctxdeck.engine.index.records import Analysis, FileRecord, ParseSettings, Task
from ctxdeck.engine.index.seeding import seed
from ctxdeck.engine.index.tracker import Tracker
from ctxdeck.engine.storage.database import disk_refusal
from ctxdeck.engine.storage.sqlite import is_damage
from ctxdeck.engine.workspace.catalog import is_indexed, mark_indexed, mark_unredacted, was_reset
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
MAX_SCANS = 3


@dataclass(eq=False)
class Job:
    scopes: Collection[str]
    asked: bool = False
    """A person or an agent wants it, so no pause applies."""
    full: bool = False
    """Parse files that have not changed too. Answers do not wait for that."""
    copies: bool = True
    """As a first build, it may start from the index of another worktree."""
    follows: bool = True
    """Go on watching what it covers."""
    patience: float = 0.0
    """For how long after it was made answers wait for it."""
    made: float = field(default_factory=time.monotonic)
    planned: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    remaining: set[str] = field(default_factory=set)
    updated: int = 0
    removed: int = 0
    error: Exception | None = None

    def wait_patiently(self, at_most: float = math.inf) -> bool:
        """All answers share one deadline, so a long build delays the first few and not each in turn."""
        return self.done.wait(max(0.0, self.made + min(self.patience, at_most) - time.monotonic()))


class Indexer:
    def __init__(
        self,
        project: Project,
        contents: Contents,
        settings: IndexerSettings,
        wake: Callable[[], None],
        notify: Callable[[], None],
    ) -> None:
        """`wake` is called when files may have changed, and `notify` when the index or its progress has."""
        self._new_tracker = functools.partial(Tracker, project, wake=wake, known=self._stamps)
        self.tracker = self._new_tracker(settings)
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
        self._pool = self._new_pool()
        # Workers remember which words they have reported, and would not report a dropped one again.
        self._maintenance = Maintenance(contents, on_words_dropped=self._replace_pool)
        self.slot = BuildSlot()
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

    @property
    def has_lost_track(self) -> bool:
        """Whether changes go unseen, as after a failure, and no job is about to see to that."""
        # In this order, since a job begins to follow before it counts as planned.
        coming = [job for job in self.jobs if job.follows and not job.planned.is_set()]
        return not self.tracker.following and not any(EVERYTHING in job.scopes for job in coming)

    def use_settings(self, settings: IndexerSettings) -> bool:
        """True if they are new, and so every file has to be looked at again."""
        if self.tracker.settings == settings:
            return False
        self.tracker.close(for_good=True)
        self.tracker, self.too_large = self._new_tracker(settings), None
        return True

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
            self._maintenance.note()
            self._notify()

    def discard(self) -> int:
        """Stop following, and delete the contents. Returns the bytes freed. Call it through `run`."""
        self.tracker.close()
        self._abandon(None)
        self.too_large = None
        return self._contents.discard()

    def close(self) -> None:
        self._inbox.put(None)
        self._thread.join(5)
        self._pool.close()
        self.tracker.close(for_good=True)

    def _stamps(self) -> dict[str, Stamp]:
        """What the index holds, or is about to."""
        expected = self._expected.copy()
        held = {path: record.stamp for path, record in self._contents.records.copy().items()}
        return held | {path: task.stamp for path, task in expected.items()}

    def _abandon(self, error: Exception | None) -> None:
        """Drop the work in hand, and end the jobs that were waiting for it."""
        self._replace_pool()
        self._expected, self._queued, self._arrived = {}, [], {}
        self.error = error
        for job in self.jobs:
            if job.planned.is_set():
                job.error = error
                job.remaining.clear()

    def _new_pool(self) -> ParsePool:
        def fail(error: Exception) -> None:
            self._inbox.put(lambda: self._fail(error) if pool is self._pool else None)

        def deliver(task: Task, analysis: Analysis) -> None:
            """The pool's threads wait here when the store cannot keep up."""
            self._room.acquire()
            self._contents.lock.give_way()
            self._inbox.put(lambda: self._accept(pool, task, analysis))

        pool = ParsePool(str(self._project.root), deliver, fail)
        return pool

    def _replace_pool(self) -> None:
        self._pool.close()
        self._pool = self._new_pool()

    def _run(self) -> None:
        while True:
            patience = COMMIT_SECONDS if self._expected else self._maintenance.seconds_until_due
            try:
                step = self._inbox.get(timeout=patience)
            except queue.Empty:
                step = self.load if self._expected else self._maintenance.step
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
        self._abandon(disk_refusal(error, str(self._project.shared_dir)) or error)
        if is_damage(error):
            # This thread must live. If the file cannot be deleted, the next job meets the damage again.
            with contextlib.suppress(OSError):
                self._contents.discard()

    def _plan(self, job: Job) -> None:
        try:
            self.load()
            # A program that keeps making folders must not keep this thread scanning.
            if all(self._scan(job) for _ in range(MAX_SCANS)):
                self.tracker.look_again(job.scopes)
        finally:
            job.planned.set()
        self._notify()

    def _scan(self, job: Job) -> bool:
        """Start on what differs. True if new folders came under watch, which calls for another look."""
        # The settings may change meanwhile, and with them the tracker.
        tracker, records, whole = self.tracker, self._contents.records, EVERYTHING in job.scopes
        known = records.keys() | self._expected.keys() if self._expected else records.keys()
        found, gone = tracker.scan(job.scopes, known)
        if tracker is not self.tracker:
            return True
        added = sum(path not in known for path in found)
        if whole or added:
            self.too_large = size_pause(len(known) + added - len(gone), tracker.settings)
        if self.too_large:
            tracker.close()
            if not job.asked:
                return False
        if whole:
            self.error = None
        if not is_indexed(self._project):
            if whole and job.copies and not was_reset(self._project) and seed(self._project):
                self._contents.load(inherited=True)
                gone = [path for path in self._contents.records if path not in found]
                self._maintenance.note()
            mark_indexed(self._project)
        self._start(job, found, ParseSettings.of(tracker.settings))
        self._remove(job, gone)
        return job.follows and not self.too_large and tracker.follow(job.scopes, found)

    def _start(self, job: Job, found: dict[str, Stamp], settings: ParseSettings) -> None:
        if not settings.redact:
            mark_unredacted(self._project)
        settings_key = settings.key()
        tasks = []
        for path, stamp in found.items():
            record, expected = self._contents.records.get(path), self._expected.get(path)
            if expected and (expected.stamp, expected.settings) == (stamp, settings):
                if job.asked or self._is_overlooked(path, record, stamp):
                    job.remaining.add(path)
                continue
            reusable = record if record and record.settings_key == settings_key and not job.full else None
            if expected or reusable is None or reusable.stamp != stamp:
                tasks.append(
                    Task(path, stamp, settings, *((reusable.digest, reusable.raw_digest) if reusable else ()))
                )
                self._drop(self._arrived.pop(path, None))
        self._expected.update({task.path: task for task in tasks})
        job.remaining.update(task.path for task in tasks)
        if len(tasks) > BULK_FILES:
            self._queued += tasks
            self._take_turn()
        else:
            self._pool.submit(tasks, urgent=True)

    def _is_overlooked(self, path: str, record: FileRecord | None, stamp: Stamp) -> bool:
        """Whether a full pass, for which no answer waits, was the first to see that the file has changed."""
        is_changed = record is None or record.stamp != stamp
        return is_changed and not any(path in job.remaining for job in self.jobs if not job.full)

    def _remove(self, job: Job, gone: list[str]) -> None:
        for path in gone:
            self._expected.pop(path, None)
            self._drop(self._arrived.pop(path, None))
        for waiting in self.jobs:
            waiting.remaining.difference_update(gone)
        if stored := [path for path in gone if path in self._contents.records]:
            self._contents.commit([], stored)
            job.removed += len(stored)
            self._maintenance.note(removed=len(stored))

    def _take_turn(self) -> None:
        if self._queued and self.slot.try_take(self, self.tracker.settings.max_concurrent):
            self._pool.submit(self._queued, urgent=False)
            self._queued = []

    def _accept(self, pool: ParsePool, task: Task, analysis: Analysis) -> None:
        self._room.release()
        if pool is not self._pool:
            return
        expected = self._expected.get(task.path)
        if expected and expected.is_same_work(task) and task.path not in self._arrived:
            self._arrived[task.path] = analysis
        else:
            self._drop(analysis)

    def _drop(self, analysis: Analysis | None) -> None:
        if analysis and analysis.content and analysis.content.words:
            self._maintenance.keep_words(analysis.content.words)

    def _advance(self) -> None:
        self._take_turn()
        arrived = self._arrived
        overdue = time.monotonic() - self._committed_at > COMMIT_SECONDS or len(arrived) >= MAX_UNCOMMITTED
        if not arrived or not (
            overdue or any(j.remaining and j.remaining <= arrived.keys() for j in self.jobs)
        ):
            return
        edited = sum(path in self._contents.records for path in arrived)
        self._contents.commit(list(arrived.values()), ())
        self._maintenance.note(edited=edited)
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
            self.slot.release(self)
            self._done = 0
        if finished:
            with self._jobs_lock:
                self.jobs = tuple(job for job in self.jobs if job not in finished)
            for job in finished:
                job.done.set()
            self._notify()
