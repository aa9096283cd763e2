"""The index as the rest of the engine sees it: when it is built, whether it is current, and what it holds."""

import contextlib
import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager

from ctxdeck.engine.api.index import IndexState, Pause
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.embedding.base import Embedder
from ctxdeck.engine.index.embedding.vectors import Vectors
from ctxdeck.engine.index.indexer import Indexer, Job
from ctxdeck.engine.index.records import FileRecord, Outline
from ctxdeck.engine.index.store import Store
from ctxdeck.engine.storage.database import delete_unopened
from ctxdeck.engine.workspace.catalog import is_indexed, is_unredacted, unmark_indexed, unmark_unredacted
from ctxdeck.engine.workspace.guard import standing_pause
from ctxdeck.engine.workspace.listing import EVERYTHING
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings
from ctxdeck.engine.workspace.stamps import stamp_of

FIRST_BUILD_PATIENCE = 5.0
CHANGE_PATIENCE = 10.0


class Index:
    def __init__(self, project: Project, settings: LiveSettings) -> None:
        self.project = project
        self.contents = Contents(project.index_dir / "index.db", project.root)
        self.on_change: list[Callable[[], None]] = []
        """Called from background threads when content, progress or state moves. They must not block."""
        self.on_discard: list[Callable[[], int]] = []
        """Delete whatever was derived from the index, and return the bytes freed."""
        self._settings = settings
        self._prefix = os.path.join(project.root, "")
        self._deciding = threading.RLock()
        self._wanted = is_indexed(project)
        self._asked = False
        self._swept = False
        self._may_hold_secrets = is_unredacted(project) or not settings.loaded.settings.indexer.redact_secrets
        self._standing_pause: Pause | None = None
        self.vectors = Vectors(project, self.contents, settings, lambda: self.is_indexing, self._changed)
        self.indexer = Indexer(
            project, self.contents, settings.loaded.settings.indexer, self._wake, self._text_changed
        )
        self._loading = self.indexer.run(self.indexer.load)
        self._review_pause()

    def reading(self) -> AbstractContextManager[None]:
        """Holds the index still. Everything below, down to `outline`, is for use inside it."""
        self.wait_until_loaded()
        return self.contents.lock.reading()

    @property
    def files(self) -> Mapping[str, FileRecord]:
        """By path. Skipped files are here too, with `indexed` false."""
        return self.contents.records

    def text(self, path: str) -> str | None:
        return self.contents.store.text(path) if path in self.files else None

    def lines(self, path: str) -> list[str]:
        """Redacted, without line ends; empty if the file is not indexed. Shared, so do not change it."""
        return self.contents.lines(path)

    def outline(self, path: str) -> Outline:
        return self.contents.outline(path)

    def embedder(self) -> Embedder | None:
        """The model, once it is loaded. It loads in the background, so asking never blocks."""
        return self.vectors.embedder()

    @property
    def revision(self) -> int:
        """Grows with each change of content."""
        return self.contents.revision

    @property
    def file_count(self) -> int:
        return len(self.contents.records)

    def snapshot(self) -> AbstractContextManager[Store | None]:
        return self.contents.snapshot()

    @contextlib.contextmanager
    def build_turn(self) -> Iterator[Callable[[], bool]]:
        """Gives a function that asks for this project's turn to use many cores. The turn ends with the block."""
        holder, slot = object(), self.indexer.slot
        try:
            yield lambda: slot.try_take(holder, self._settings.loaded.settings.indexer.max_concurrent)
        finally:
            slot.release(holder)

    @property
    def is_indexing(self) -> bool:
        return bool(self.indexer.jobs)

    @property
    def is_parsing_anew(self) -> bool:
        """Whether files are being parsed although they have not changed."""
        return any(job.full for job in self.indexer.jobs)

    @property
    def pause(self) -> Pause | None:
        return self._standing_pause or self.indexer.too_large

    @property
    def state(self) -> IndexState:
        if self.is_indexing:
            return "indexing"
        if self.indexer.error:
            return "failed"
        if self.pause:
            return "paused"
        return "ready" if self._wanted else "empty"

    @property
    def busy(self) -> bool:
        return self.is_indexing or self.vectors.busy

    def wait_until_loaded(self) -> None:
        """A failure to load is not raised here: the next job meets it again and reports it."""
        self._loading.exception()

    def start(self, *, build: bool) -> None:
        """Act on whatever has changed, without waiting. With `build`, begin a first build too."""
        with self._deciding:
            self._review_settings()
            if self.pause or not (self._wanted or build):
                # A watcher that nobody drains would wake us without end.
                if self._standing_pause:
                    self.indexer.tracker.close()
                return
            if not self._swept or self.indexer.has_lost_track:
                patience = CHANGE_PATIENCE if self._wanted else FIRST_BUILD_PATIENCE
                self._wanted = self._swept = True
                self.indexer.submit(Job({EVERYTHING}, patience=patience))
            elif scopes := self.indexer.tracker.changes():
                self.indexer.submit(Job(scopes, patience=CHANGE_PATIENCE))

    def catch_up(self, *, build: bool, patience: float = CHANGE_PATIENCE) -> str:
        """Wait for every finished write to be indexed. Returns why answers may be stale, or nothing."""
        with self._deciding:
            self.start(build=build)
            jobs = [job for job in self.indexer.jobs if not job.full]
        if [job for job in jobs if not job.wait_patiently(patience)]:
            progress = self.indexer.progress
            if progress.queued:
                return "may be stale or incomplete: waiting for another project's build (`indexer.max_concurrent`)"
            counts = f"{progress.done:,} of {progress.total:,} files"
            return f"may be stale or incomplete: indexing, {counts}; ask again soon"
        # Another caller may already have begun the next attempt, which clears the indexer's own.
        if error := self.indexer.error or next((job.error for job in jobs if job.error), None):
            return f"may be stale: indexing failed: {error}"
        if pause := self.pause:
            return f"may be stale: {pause.message}"
        return "" if self._wanted else "there is no index yet: run `ctxdeck index`"

    def changed_on_disk(self, paths: Iterable[str]) -> list[str]:
        records = self.contents.records
        return [
            path for path in paths if path in records and records[path].stamp != stamp_of(self._prefix + path)
        ]

    def refresh_now(self, paths: Collection[str]) -> bool:
        """Bring these files up to date, even while paused. False if that failed or is taking long."""
        with self._deciding:
            if not self._wanted:
                return False
            job = self.indexer.submit(Job(paths, asked=True, follows=False, patience=CHANGE_PATIENCE))
        return job.wait_patiently() and job.error is None

    def reindex(self, scope: str, *, full: bool) -> list[Job]:
        with self._deciding:
            first = not self._wanted
            self._wanted = True
            self._asked |= scope == EVERYTHING
            self._review_settings()
            self._review_pause()
            if scope == EVERYTHING:
                self._swept = True
            else:
                self.start(build=True)
            follows = self._standing_pause is None
            patience = FIRST_BUILD_PATIENCE if first else CHANGE_PATIENCE
            jobs = [Job({scope}, asked=True, copies=not full, follows=follows, patience=patience)]
            if full and not first:
                jobs.append(Job({scope}, asked=True, follows=False, full=True))
            self.vectors.retry()
            return [self.indexer.submit(job) for job in jobs]

    def reset(self) -> tuple[int, int]:
        """Delete the index and the cached vectors. Returns the files that it held and the bytes freed."""
        with self._deciding:
            self._swept = False
            files, freed = self.indexer.run(self._discard).result()
            unmark_indexed(self.project)
            self._wanted = self._asked = False
            freed += self.vectors.clear()
            self._review_pause()
        self._changed()
        return files, freed

    def rebuild_damaged(self) -> None:
        with self._deciding:
            self._swept = False
            self.indexer.run(self._discard).result()

    def close(self) -> None:
        self.vectors.close()
        self.indexer.close()

    def _discard(self) -> tuple[int, int]:
        files = len(self.contents.corpus.slot_of)
        freed = self.indexer.discard() + sum(discard() for discard in self.on_discard)
        if is_unredacted(self.project):
            # While the engine starts, those who derive files from the index are not yet listening.
            delete_unopened(self.project.index_dir)
            unmark_unredacted(self.project)
        return files, freed

    def _review_settings(self) -> None:
        settings = self._settings.loaded.settings.indexer
        if self.indexer.use_settings(settings):
            self._swept = False
            self._review_pause()
        if self._may_hold_secrets and settings.redact_secrets:
            # Replacing file after file would serve secrets meanwhile, and for good if indexing is paused.
            self.rebuild_damaged()
        self._may_hold_secrets = not settings.redact_secrets
        self.vectors.review_settings()

    def _review_pause(self) -> None:
        settings = self._settings.loaded.settings.indexer
        self._standing_pause = standing_pause(self.project, settings, indexed=self._wanted, asked=self._asked)

    def _wake(self) -> None:
        # With broken settings the changes are still taken in, under the last good ones.
        with contextlib.suppress(EngineError):
            self._settings.refresh()
        self.start(build=False)

    def _text_changed(self) -> None:
        if self._swept and not (self.is_indexing or self.pause):
            self.contents.edits.complete = True
        self.vectors.wake()
        self._changed()

    def _changed(self) -> None:
        for listener in self.on_change:
            listener()
