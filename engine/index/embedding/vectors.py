"""The background thread that loads the model and keeps vectors in step with the text."""

import logging
import threading
from collections.abc import Callable

from ctxdeck.engine.api.index import VectorState
from ctxdeck.engine.api.settings import Embedding
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.embedding.backends import AUTO_CHOICE_FILE, choose_model, load_embedder
from ctxdeck.engine.index.embedding.base import Cancellation, Embedder
from ctxdeck.engine.index.embedding.cache import VectorCache, is_cache_damage
from ctxdeck.engine.index.embedding.filling import Filler
from ctxdeck.engine.storage.sqlite import sqlite3
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 30.0
LAST_RETRY_SECONDS = 1800.0
SWITCHED_OFF = "Vectors are switched off (`embedding.backend` is `none`)."


class Vectors:
    def __init__(
        self,
        project: Project,
        contents: Contents,
        settings: LiveSettings,
        text_is_busy: Callable[[], bool],
        notify: Callable[[], None],
    ) -> None:
        self.model = ""
        self._project = project
        self._contents = contents
        self._settings = settings
        self._text_is_busy = text_is_busy
        self._notify = notify
        self._chosen_by = self._choice()
        self._filler: Filler | None = None
        self._downloading = False
        self._failure = ""
        self._cancellation = Cancellation()
        """Replaced when the work in hand should be dropped."""
        self._working = False
        self._cache_lock = threading.Lock()
        self._woken = threading.Event()
        self._closed = False
        threading.Thread(target=self._run, name="vectors", daemon=True).start()

    def embedder(self) -> Embedder | None:
        filler = self._filler
        return filler.embedder if filler else None

    @property
    def busy(self) -> bool:
        return self._working

    def report(self) -> tuple[VectorState, int, str]:
        """State, chunks still without a vector, and a note. Call it while reading."""
        if self._chosen_by[0].backend == "none":
            return "off", 0, SWITCHED_OFF
        corpus = self._contents.corpus
        pending = len(corpus.chunks.unembedded())
        embedder = self.embedder()
        if failure := self._failure or (embedder and embedder.trouble()):
            return "unavailable", pending, f"{failure} Search goes on by words alone."
        if self._downloading:
            return "downloading", pending, f"Downloading the embedding model {self.model}. This happens once."
        if self._filler is None or corpus.files.vectors is None:
            return "waiting", pending, ""
        return "embedding" if pending or len(corpus.files.unembedded()) else "ready", pending, ""

    def wake(self) -> None:
        if not self._failure:
            self._woken.set()

    def retry(self) -> None:
        self._failure = ""
        self._woken.set()

    def review_settings(self) -> None:
        if self._chosen_by != self._choice():
            self._chosen_by = self._choice()
            self._drop_model()

    def clear(self) -> int:
        """Delete this worktree's vectors. Returns the bytes freed."""
        filler = self._filler
        self._drop_model()
        # A batch that the model is working on is not waited for: a server can take minutes over it.
        with self._cache_lock:
            if filler:
                filler.cache.close()
            (self._project.index_dir / AUTO_CHOICE_FILE).unlink(missing_ok=True)
            return sum(cache.release() for cache in VectorCache.of_every_model(self._project))

    def close(self) -> None:
        self._closed = True
        self._cancellation.cancel()
        self._woken.set()

    def _choice(self) -> tuple[Embedding, str]:
        settings = self._settings.loaded.settings
        return settings.embedding, settings.compression.ollama_url

    def _drop_model(self) -> None:
        with self._contents.lock.writing():
            self._cancellation.cancel()
            self._cancellation = Cancellation()
            self._filler, self._downloading, self.model = None, False, ""
            self._contents.corpus.use_vectors(None)
        self.retry()

    def _run(self) -> None:
        retry_seconds = FIRST_RETRY_SECONDS
        while True:
            self._woken.wait(retry_seconds if self._failure else None)
            self._woken.clear()
            if self._closed:
                return
            cancellation = self._cancellation
            if not self._text_is_busy() and self._contents.corpus.files.live:
                failure = self._attempt(cancellation)
                retry_seconds = (
                    min(2 * retry_seconds, LAST_RETRY_SECONDS) if self._failure else FIRST_RETRY_SECONDS
                )
                self._failure = "" if cancellation.is_cancelled else failure
                self._downloading = False
                self._notify()

    def _attempt(self, cancellation: Cancellation) -> str:
        """Why it failed, if it did."""
        self._working = True
        try:
            if filler := self._filler or self._load(cancellation):
                self._fill(filler)
        except EngineError as error:
            return error.message
        except Exception as error:
            log.exception("Embedding failed")
            return f"Embedding failed: {error}."
        finally:
            self._working = False
        return ""

    def _fill(self, filler: Filler) -> None:
        try:
            filler.fill(self._notify)
        except sqlite3.DatabaseError as error:
            if not is_cache_damage(error):
                raise
            log.warning("%s is damaged; rebuilding it", filler.cache.path)
            with self._cache_lock:
                filler.cache.destroy()
            filler.fill(self._notify)

    def _load(self, cancellation: Cancellation) -> Filler | None:
        spec = choose_model(self._settings.loaded.settings, self._project.index_dir)
        if spec is None:
            return None
        self.model = spec.name
        embedder = load_embedder(spec, self._announce_download, cancellation)
        filler = Filler(self._project, self._contents, spec, embedder, self._cache_lock, cancellation)
        with self._contents.lock.writing():
            self._downloading = False
            if not cancellation.is_cancelled:
                self._filler = filler
            return self._filler

    def _announce_download(self) -> None:
        self._downloading = True
        self._notify()
