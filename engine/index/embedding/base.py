"""What every embedding backend offers."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, Protocol

import msgspec
import numpy as np

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.vector_column import Floats


class ModelUnavailable(EngineError):
    def __init__(self, message: str) -> None:
        super().__init__("model_unavailable", message, 503)


class ModelSpec(msgspec.Struct, frozen=True, array_like=True):
    backend: Literal["local", "ollama"]
    name: str
    url: str = ""


class Embedder(Protocol):
    """Gives unit vectors. Safe to share between threads. Raises `ModelUnavailable`."""

    model: str
    """Names the vector space: vectors may be compared only if this is the same."""
    dimensions: int

    def embed(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str) -> Floats: ...

    def trouble(self) -> str:
        """Why queries go unanswered just now, if they do. Never blocks."""


def unit_rows(vectors: object) -> Floats:
    rows = np.nan_to_num(np.asarray(vectors, np.float32))
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))
    return unit


class Cancellation:
    """Ends a download or a request from another thread, once its model is no longer wanted."""

    def __init__(self) -> None:
        self.is_cancelled = False
        self._interrupts: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def cancel(self) -> None:
        with self._lock:
            self.is_cancelled = True
            for interrupt in self._interrupts:
                with contextlib.suppress(OSError):
                    interrupt()

    def check(self) -> None:
        if self.is_cancelled:
            raise ModelUnavailable("The embedding settings have changed.")

    @contextlib.contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Around a blocking call, which `interrupt` makes fail."""
        with self._lock:
            self.check()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)
