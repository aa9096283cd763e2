"""The memory stores of a running engine, and the events that their changes publish."""

import contextlib
import functools
import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import msgspec

from ctxdeck.engine.api.memory import Scope, SharedFileStatus
from ctxdeck.engine.api.sessions import Changed, MemoryStatus
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.embedding.base import Embedder
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.terms import definition_key, term_hash
from ctxdeck.engine.memory.decisions.anchored_code import WorktreeCode
from ctxdeck.engine.memory.decisions.anchors import AnchorFinder
from ctxdeck.engine.memory.embeddings import Embedding, embed_pending
from ctxdeck.engine.memory.listing import memory_status, recent_notices
from ctxdeck.engine.memory.privacy import Scrubber
from ctxdeck.engine.memory.store.database import ChangeFollower, MemoryStore, note_change
from ctxdeck.engine.memory.stranded import StrandedMemory, is_new_clone, stranded_memory
from ctxdeck.engine.runtime.engine import Engine, Part
from ctxdeck.engine.runtime.memory_maintenance import MemoryMaintenance
from ctxdeck.engine.runtime.stores import open_memory, open_profile
from ctxdeck.engine.storage.sqlite import Connection
from ctxdeck.engine.workspace.secrets import KnownSecrets
from ctxdeck.engine.workspace.stamps import stamp_of

log = logging.getLogger(__name__)

# This engine's own writes are published at once. Polling is for those of other processes.
POLL_SECONDS = 0.25
UNHEARD_POLL_SECONDS = 2.0
BATCH_SECONDS = 0.02
STATUS_SECONDS = 5.0
EMBEDDED_AT_ONCE = 16
# A command that has just started the engine gives the model this long to load.
MODEL_SECONDS = 3.0
MODEL_POLL_SECONDS = 0.02
if TYPE_CHECKING:
    from ctxdeck.engine.memory.sharing.shared_file import SharedFile


class SharedFileFollower:
    def __init__(self, engine: Engine, store: MemoryStore, code: WorktreeCode) -> None:
        self._engine = engine
        self._store = store
        self._code = code
        self._lock = threading.Lock()
        self._seen: object = None
        self._file: SharedFile | None = None
        self.problem = ""

    def catch_up(self) -> None:
        """Put the file's news in the inbox. If it has not changed, this costs one `stat`."""
        name = self._engine.settings.memory.decisions_file
        with self._lock:
            seen = name and (
                name,
                stamp_of(self._engine.project.root / name.replace("\0", ""), follow_links=True),
            )
            if seen == (self._seen or ""):
                return
            self.problem = self._offer(name) if name else ""
            self._seen = seen
            with self._store.write() as db:
                note_change(db, "shared_file")

    def status(self) -> SharedFileStatus | None:
        self.catch_up()
        if not (name := self._engine.settings.memory.decisions_file):
            return None
        try:
            return (
                self._file.status()
                if self._file and not self.problem
                else SharedFileStatus(name, 0, self.problem)
            )
        except EngineError as error:
            return SharedFileStatus(name, 0, error.message)

    def _offer(self, name: str) -> str:
        # Most projects name no file, and need no Markdown parser.
        from ctxdeck.engine.memory.sharing.shared_file import SharedFile, named_file

        try:
            path = named_file(self._engine.project, name)
            if self._file is None or self._file.path != path:
                scrub = Scrubber(self._engine.settings.memory.redact_pii)
                self._file = SharedFile(self._store, self._code, scrub, path)
            self._file.offer()
        except EngineError as error:
            if error.code != "bad_decisions_file":
                raise
            return Scrubber(False).text(error.message)
        return ""


class IndexLookup:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._model_due = time.monotonic() + MODEL_SECONDS

    def files_defining(self, name: str) -> list[str]:
        key = term_hash(definition_key(name)) ^ Field.DEFINED
        self._index.catch_up(build=False)
        with self._index.reading():
            corpus = self._index.contents.corpus
            _, slots, _ = corpus.chunks.postings.find([key], corpus.chunks.alive_filter)
            return sorted({corpus.records[file].path for file in corpus.chunks["file"][slots].tolist()})

    def files_named(self, ending: str) -> list[str]:
        with self._index.reading():
            return [path for path in self._index.files if path.endswith(f"/{ending}")]

    def embedder(self) -> Embedder | None:
        while self._index.embedder() is None and time.monotonic() < self._model_due and self._is_loading():
            time.sleep(MODEL_POLL_SECONDS)
        return self._index.embedder()

    def state_line(self) -> str:
        with self._index.reading():
            files = len(self._index.contents.corpus.slot_of)
        state = self._index.state
        return "Index: not built yet." if state == "empty" else f"Index: {state}, {files:,} files."

    def _is_loading(self) -> bool:
        with self._index.reading():
            return bool(self._index.files) and self._index.vectors.report()[0] == "waiting"


class MemoryPart(Part):
    """Follows the change log and publishes each topic in it, and `memory_status`, as events."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.store = open_memory(engine.project)
        self.profile = open_profile()
        self.secrets = KnownSecrets()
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
