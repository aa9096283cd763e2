"""The socket's listening side: a thread for each connection, so that a slow one holds up nobody else.

An asyncio framework would more than double the engine's start-up time, only to pass each call to a thread.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from ctxdeck.engine.system.endpoint import Connection, Listener

MAX_CONNECTIONS = 512
SPARE_THREADS = 3


class Server:
    """Idle threads wait in `accept`, and the one that gets a connection serves it, with no hand-over."""

    def __init__(self, listener: Listener, serve: Callable[[Connection, "Server"], object]) -> None:
        self.stopping = threading.Event()
        self._listener = listener
        self._serve = serve
        self._changed = threading.Condition()
        self._threads = 0
        self._accepting = 0
        self._requests = 0
        self._last_used = time.monotonic()
        with self._changed:
            self._add_thread()

    def idle_seconds(self) -> float:
        return 0.0 if self._requests else time.monotonic() - self._last_used

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """A request or an event stream is under way. A connection that is merely open does not count."""
        with self._changed:
            self._requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._requests -= 1
                self._last_used = time.monotonic()
                self._changed.notify_all()

    def finish(self, seconds: float) -> None:
        """Give running calls this long."""
        with self._changed:
            self._changed.wait_for(lambda: not self._requests, seconds)

    def _add_thread(self) -> None:
        self._threads += 1
        self._accepting += 1
        threading.Thread(target=self._accept, name="call", daemon=True).start()

    def _accept(self) -> None:
        while True:
            try:
                connection = self._listener.accept()
            except OSError:
                # Out of descriptors, until some connection closes.
                time.sleep(0.05)
                continue
            with self._changed:
                self._accepting -= 1
                if not self._accepting and self._threads < MAX_CONNECTIONS:
                    self._add_thread()
            with connection, contextlib.suppress(OSError):
                self._serve(connection, self)
            with self._changed:
                if self._accepting >= SPARE_THREADS:
                    self._threads -= 1
                    return
                self._accepting += 1
