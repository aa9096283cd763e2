"""Choosing a backend from the settings, loading its model, and embedding in bulk."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ctxdeck.engine.api.settings import DEFAULT_EMBEDDING_MODEL, Settings
from ctxdeck.engine.index.embedding.base import Cancellation, Embedder, ModelSpec, ModelUnavailable
from ctxdeck.engine.index.embedding.local import LocalEmbedder
from ctxdeck.engine.index.embedding.model_files import folder_of, load_model
from ctxdeck.engine.index.vector_column import Floats
from ctxdeck.engine.system.processes import usable_cores
from ctxdeck.engine.system.workers import Child
from ctxdeck.engine.workspace.saving import write_atomically

WORKER_MODULE = "ctxdeck.engine.index.embedding.worker"
AUTO_CHOICE_FILE = "backend"
MAX_THREADS = 4
BATCH_SECONDS = 600.0


def choose_model(settings: Settings, index_dir: Path | None) -> ModelSpec | None:
    """None when vectors are switched off."""
    embedding, url = settings.embedding, settings.compression.ollama_url
    backend = _settle_auto(url, index_dir) if embedding.backend == "auto" else embedding.backend
    if backend == "ollama":
        return ModelSpec("ollama", embedding.ollama_model, url)
    if backend == "local":
        return ModelSpec(
            "local", DEFAULT_EMBEDDING_MODEL if embedding.model in ("", "local") else embedding.model
        )
    return None


def _settle_auto(url: str, index_dir: Path | None) -> str:
    """Chosen once per index: following the server up and down would re-embed everything each time."""
    from ctxdeck.engine.index.embedding.ollama import Ollama

    if index_dir:
        with contextlib.suppress(OSError):
            if (chosen := (index_dir / AUTO_CHOICE_FILE).read_text("utf-8")) in ("local", "ollama"):
                return chosen
    chosen = "ollama" if Ollama(url).is_up() else "local"
    if index_dir:
        write_atomically(index_dir / AUTO_CHOICE_FILE, chosen.encode())
    return chosen


def load_embedder(
    spec: ModelSpec, on_download: Callable[[], None] = lambda: None, cancellation: Cancellation | None = None
) -> Embedder:
    if spec.backend == "local":
        return load_model(
            spec.name, "embedding", lambda folder: LocalEmbedder(spec.name, folder), on_download, cancellation
        )
    from ctxdeck.engine.index.embedding.ollama import Ollama, OllamaEmbedder

    return OllamaEmbedder(Ollama(spec.url, cancellation), spec.name, on_download)


class BulkEmbedder:
    """Sends a local model's larger jobs to a worker process, which lasts until `close` or the cancellation."""

    def __init__(
        self, spec: ModelSpec, embedder: Embedder, cancellation: Cancellation, *, in_worker: bool
    ) -> None:
        self._spec = spec
        self._embedder = embedder
        self._cancellation = cancellation
        self._in_worker = in_worker and spec.backend == "local"
        self._child: Child | None = None

    def embed(self, texts: Sequence[str]) -> Floats:
        if not self._in_worker:
            return self._embedder.embed(texts)
        # A second try, since a worker can be killed from outside.
        for _ in range(2):
            self._cancellation.check()
            try:
                self._child = self._child or self._start_worker()
                with self._cancellation.interrupting(self._child.kill):
                    self._child.send(texts)
                    packed = self._child.receive(bytes, BATCH_SECONDS)
            except OSError:
                self.close()
            else:
                return np.frombuffer(packed, np.float32).reshape(len(texts), -1)
        raise ModelUnavailable(f"The process that runs {self._spec.name} keeps ending. See the engine's log.")

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def _start_worker(self) -> Child:
        threads = min(MAX_THREADS, max(1, usable_cores() // 2))
        return Child(WORKER_MODULE, self._spec.name, str(folder_of(self._spec.name)), str(threads))
