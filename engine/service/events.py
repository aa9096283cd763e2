"""Events, from any engine thread to the clients that listen."""

import contextlib
import threading
from collections.abc import Callable, Iterator

import msgspec

Listener = Callable[[bytes], None]


class Events:
    def __init__(self) -> None:
        self._listeners: tuple[Listener, ...] = ()
        self._changing = threading.Lock()

    @property
    def heard(self) -> bool:
        """Whether anyone listens, so that costly event data need not be built for nobody."""
        return bool(self._listeners)

    def publish(self, kind: str, data: object = None) -> None:
        """Never blocks. `data` is anything that msgspec can encode."""
        if self._listeners:
            frame = b"event: %s\ndata: %s\n\n" % (kind.encode(), msgspec.json.encode(data))
            for listener in self._listeners:
                listener(frame)

    @contextlib.contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        with self._changing:
            self._listeners += (listener,)
        try:
            yield
        finally:
            with self._changing:
                self._listeners = tuple(other for other in self._listeners if other is not listener)
