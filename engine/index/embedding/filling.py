"""Giving every file and chunk its vector: from the cache where possible, the most useful first."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.corpus import Corpus, Table
from ctxdeck.engine.index.embedding.backends import BulkEmbedder
from ctxdeck.engine.index.embedding.base import Cancellation, Embedder, ModelSpec
from ctxdeck.engine.index.embedding.cache import VectorCache
from ctxdeck.engine.index.postings import Ints
from ctxdeck.engine.index.records import chunk_passage, file_passage, passage_key
from ctxdeck.engine.index.vector_column import Quantized, quantize
from ctxdeck.engine.workspace.project import Project

LOOKUP_BATCH = 1000
EMBED_BATCH = 32
# An edit's few passages take less time than a worker takes to load the model.
MAX_IN_PROCESS = 16
MIN_SPARE_VECTORS = 2000
ADDED_PER_PRUNE = 500


@dataclass(frozen=True)
class Batch:
    corpus: Corpus
    table: Table
    slots: Ints
    keys: Ints

    def still_wanted(self) -> Ints:
        """Positions whose slots hold the same passage as before: edits and compaction go on meanwhile."""
        positions = np.flatnonzero(self.slots < self.table.size)
        slots = self.slots[positions]
        same = self.table["alive"][slots] & (self.table["vector_key"][slots] == self.keys[positions])
        return positions.compress(same)

    def only(self, positions: Ints) -> "Batch":
        return Batch(self.corpus, self.table, self.slots[positions], self.keys[positions])


class Filler:
    """Works for one model. Whoever holds `cache_lock` may delete the caches once this is cancelled."""

    def __init__(
        self,
        project: Project,
        contents: Contents,
        spec: ModelSpec,
        embedder: Embedder,
        cache_lock: threading.Lock,
        cancellation: Cancellation,
    ) -> None:
        self.embedder = embedder
        self._cache_lock = cache_lock
        self.cache = VectorCache.of_model(project, embedder.model, embedder.dimensions)
        self._cancellation = cancellation
        """A change of model cancels under the write lock, after which no vector of this one reaches the corpus."""
        self._contents = contents
        self._spec = spec
        self._added = ADDED_PER_PRUNE

    def fill(self, notify: Callable[[], None]) -> None:
        corpus = self._contents.corpus
        if corpus.files.vectors is None:
            with self._contents.lock.writing():
                if not self._cancellation.is_cancelled:
                    corpus.use_vectors(self.embedder.dimensions)
        with contextlib.closing(self.cache), contextlib.closing(self._steps(corpus)) as steps:
            for _ in steps:
                self._cancellation.check()
                notify()

    @contextlib.contextmanager
    def _using_cache(self) -> Iterator[VectorCache]:
        with self._cache_lock:
            self._cancellation.check()
            yield self.cache

    def _steps(self, corpus: Corpus) -> Generator[None, None, None]:
        self._prune(corpus)
        for batch in self._missing(corpus, LOOKUP_BATCH):
            with self._using_cache() as cache:
                found, vectors = cache.fetch(batch.keys)
            if len(found):
                self._place(batch.only(found), vectors)
            yield
        batches = self._missing(corpus, EMBED_BATCH)
        in_worker = sum(len(batch.slots) for batch in batches) > MAX_IN_PROCESS
        bulk = BulkEmbedder(self._spec, self.embedder, self._cancellation, in_worker=in_worker)
        with contextlib.closing(bulk):
            for batch in batches:
                self._embed(batch, bulk)
                yield

    def _missing(self, corpus: Corpus, size: int) -> list[Batch]:
        """Files come first, since they give much of the gain for a twentieth of the work. Then code before tests."""
        batches = []
        with self._contents.lock.reading():
            for table in corpus.tables:
                slots = table.unembedded()
                files = slots if table is corpus.files else table["file"][slots]
                slots = slots[np.argsort(corpus.files["role"][files], kind="stable")]
                for start in range(0, len(slots), size):
                    some = slots[start : start + size]
                    batches.append(Batch(corpus, table, some, table["vector_key"][some]))
        return batches

    def _embed(self, batch: Batch, bulk: BulkEmbedder) -> None:
        with self._contents.lock.reading():
            if batch.corpus is not self._contents.corpus:
                return
            batch = batch.only(batch.still_wanted())
            texts = [
                self._passage(batch, slot, key) for slot, key in zip(batch.slots, batch.keys, strict=True)
            ]
        if texts:
            vectors = quantize(bulk.embed(texts))
            with self._using_cache() as cache:
                cache.add(batch.keys, vectors)
            self._added += len(texts)
            self._place(batch, vectors)

    def _passage(self, batch: Batch, slot: int, key: int) -> str:
        corpus = batch.corpus
        if batch.table is corpus.files:
            path = corpus.records[slot].path
            return file_passage(path, self._contents.outline(path))
        path, chunk = self._contents.chunk_at(slot)
        outline = self._contents.outline(path)
        body = self._contents.chunk_text(slot)
        # The key tells whether this file was indexed with context headers.
        headed = chunk_passage(path, chunk, outline, body, header=True)
        return (
            headed if passage_key(headed) == key else chunk_passage(path, chunk, outline, body, header=False)
        )

    def _place(self, batch: Batch, vectors: Quantized) -> None:
        with self._contents.lock.writing():
            if batch.table.vectors and not self._cancellation.is_cancelled:
                wanted = batch.still_wanted()
                batch.table.vectors.put(batch.slots[wanted], vectors[wanted])

    def _prune(self, corpus: Corpus) -> None:
        if self._added >= ADDED_PER_PRUNE and corpus.files.live:
            with self._contents.lock.reading():
                keys = np.concatenate([table["vector_key"][table["alive"]] for table in corpus.tables])
            with self._using_cache() as cache:
                cache.keep(keys, spare=max(MIN_SPARE_VECTORS, len(keys) // 2))
            self._added = 0
