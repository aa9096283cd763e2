"""A worker process, and the length-prefixed messages that pass between it and the engine."""

import contextlib
import os
import socket
from typing import Any, TypeVar

import msgspec

from ctxdeck.engine.system.processes import become_worker, module_command, start_worker

T = TypeVar("T")

BUFFER_BYTES = 1 << 20
# Low enough that a search gets a core at once, high enough to make headway on a busy machine.
BUILD_NICENESS = 3
START_SECONDS = 120.0


class StartFailed(OSError):
    """The process never got as far as taking work, so the work is not to blame."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
        self._connection = connection
        self._reader = connection.makefile("rb", BUFFER_BYTES)

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: Any) -> None:
        encoded = msgspec.msgpack.encode(message)
        self._connection.sendall(len(encoded).to_bytes(4) + encoded)

    def receive(self, kind: type[T], seconds: float | None = None) -> T:
        """Raises `TimeoutError`, or `ConnectionError` once the other side has gone."""
        self._connection.settimeout(seconds)
        size = int.from_bytes(self._reader.read(4))
        encoded = self._reader.read(size)
        if not size or len(encoded) < size:
            raise ConnectionResetError("the process has ended")
        try:
            return msgspec.msgpack.decode(encoded, type=kind)
        except msgspec.DecodeError as error:
            raise ConnectionAbortedError(f"the process sent nonsense: {error}") from None

    def close(self) -> None:
        self._reader.close()
        self._connection.close()


class Child(Channel):
    """The engine's end. The module's `main` calls `parent_channel`. It ends with the thread that started it."""

    def __init__(self, module: str, *arguments: str, wait: bool = True) -> None:
        """Without `wait`, its first message is True, once it has started."""
        env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
        try:
            self._process, connection = start_worker(module_command(module, *arguments), env)
        except OSError as error:
            raise StartFailed(error.strerror or str(error)) from None
        super().__init__(connection)
        if wait:
            self.wait_until_started()

    def wait_until_started(self) -> None:
        try:
            self.receive(bool, START_SECONDS)
        except OSError as error:
            self.close()
            raise StartFailed(str(error)) from None

    def kill(self) -> None:
        """Safe from any thread. It wakes one that is waiting in `receive`."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        super().close()


started_ahead: dict[str, list[Child]] = {}
"""By module. Whoever takes one out waits until it has started, and closes it in the end."""


def start_ahead(module: str, *arguments: str) -> None:
    """Lets a worker do its imports on another core while this process does its own. Call it on the main thread."""
    with contextlib.suppress(StartFailed):
        started_ahead.setdefault(module, []).append(Child(module, *arguments, wait=False))


def parent_channel(niceness: int) -> Channel:
    """The worker's end. From here on the process ends with the engine, even in the middle of a task."""
    engine = Channel(become_worker(niceness))
    try:
        engine.send(True)
    except ConnectionError:
        os._exit(0)
    return engine
