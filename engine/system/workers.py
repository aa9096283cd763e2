"""A worker process, and the length-prefixed messages that pass between it and the engine."""

import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
from typing import Any, TypeVar

import msgspec

from ctxdeck.engine.system.processes import module_command

T = TypeVar("T")

BUFFER_BYTES = 1 << 20
# Low enough that a search gets a core at once, high enough to make headway on a busy machine.
BUILD_NICENESS = 3
ORPHAN_CHECK_SECONDS = 0.5
# A tenth of a busy core. Any less, and vectors would never arrive on a machine that is always busy.
MAX_SESSION_NICENESS = 10
START_SECONDS = 120.0
_PR_SET_PDEATHSIG = 1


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
        try:
            self._spawn(module, arguments)
        except OSError as error:
            raise StartFailed(error.strerror) from None
        if not wait:
            return
        try:
            self.receive(bool, START_SECONDS)
        except OSError as error:
            self.close()
            raise StartFailed(str(error)) from None

    def _spawn(self, module: str, arguments: tuple[str, ...]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                module_command(module, *arguments),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"},
                # Ctrl-C at `ctxdeck serve` is for the engine, which then ends its workers.
                start_new_session=True,
            )
        super().__init__(ours)

    def kill(self) -> None:
        """Safe from any thread. It wakes one that is waiting in `receive`."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        super().close()


def parent_channel(niceness: int) -> Channel:
    """The worker's end. From here on the process ends with the engine, even in the middle of a task."""
    with contextlib.suppress(OSError):
        os.nice(niceness)
        # Desktop Linux shares the CPU among sessions first, where a process's own niceness counts for nothing.
        with open("/proc/self/autogroup", "w") as session:
            session.write(str(min(niceness, MAX_SESSION_NICENESS)))
    if sys.platform == "linux":
        # A thread cannot do it while a parser that hangs holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    else:
        threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    engine = Channel(socket.socket(fileno=sys.stdin.fileno()))
    try:
        engine.send(True)
    except ConnectionError:
        os._exit(0)
    return engine


def _exit_with(parent: int) -> None:
    never = threading.Event()
    while os.getppid() == parent:
        never.wait(ORPHAN_CHECK_SECONDS)
    os._exit(0)
