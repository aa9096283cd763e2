"""Ending a download or a request from another thread, once its model is no longer wanted."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from ctxdeck.engine.index.embedding.base import ModelUnavailable


class Cancellation:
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
