"""What memory asks of the index: where things are, and the embedding model."""

import time

from ctxdeck.engine.index.embedding.base import Embedder
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.terms import definition_key, term_hash

# A command that has just started the engine gives the model this long to load.
MODEL_SECONDS = 3.0
POLL_SECONDS = 0.02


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
            time.sleep(POLL_SECONDS)
        return self._index.embedder()

    def state_line(self) -> str:
        with self._index.reading():
            files = len(self._index.contents.corpus.slot_of)
        state = self._index.state
        return "Index: not built yet." if state == "empty" else f"Index: {state}, {files:,} files."

    def _is_loading(self) -> bool:
        with self._index.reading():
            return bool(self._index.files) and self._index.vectors.report()[0] == "waiting"
