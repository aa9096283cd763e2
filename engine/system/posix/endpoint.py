"""A Unix socket."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import sys

assert sys.platform != "win32"

Connection = socket.socket

# sun_path holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH_BYTES = 100


class Listener:
    """Clients can connect from `bind` on. A child process that inherits `handles` takes over, with `inherit`."""

    def __init__(self, listening: socket.socket) -> None:
        listening.set_inheritable(False)
        self._socket = listening
        self.handles = [listening.fileno()]

    @classmethod
    def bind(cls, path: str) -> Listener:
        """The caller holds the lock, so a file that is there can only be a dead engine's."""
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        with contextlib.ExitStack() as failure:
            listening = failure.enter_context(socket.socket(socket.AF_UNIX))
            listening.bind(path)
            os.chmod(path, 0o600)
            listening.listen(socket.SOMAXCONN)
            failure.pop_all()
        return cls(listening)

    @classmethod
    def inherit(cls, path: str, handles: list[int]) -> Listener:
        return cls(socket.socket(fileno=handles[0]))

    def accept(self) -> Connection:
        """Safe to call from several threads."""
        return self._socket.accept()[0]

    def close(self) -> None:
        self._socket.close()


def address(path: str) -> str:
    """What a client in another language connects to."""
    return path


def withdraw(path: str) -> None:
    """Take no more clients."""
    os.unlink(path)


def connect(path: str, timeout: float | None) -> Connection:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def has_hung_up(connection: Connection) -> bool:
    """For a connection on which the other side sends nothing more."""
    readable = select.poll()
    readable.register(connection, select.POLLIN)
    return bool(readable.poll(0))


def folder_instead_of(path: str) -> str | None:
    """Where the endpoint's file must go if this path is too long for it."""
    # Not TMPDIR: agents start their hooks and their MCP servers with different environments.
    return f"/tmp/ctxdeck-{os.getuid()}" if len(os.fsencode(path)) > MAX_SOCKET_PATH_BYTES else None
