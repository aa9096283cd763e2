"""A named pipe that admits only its owner, and no other machine. A web page cannot open one at all.

Pipe names are shared by all users, so another could take a name that it knew. Each listener therefore has a random
one. Its file holds the name, and counts only while the listener has it locked.
"""

import _winapi
import contextlib
import os
import sys
import threading
import time

from ctxdeck.engine.system.windows import api, files, locks, pipe, security

assert sys.platform == "win32"

BACKLOG = 8
# A request that fits is answered even if its hook could not wait for the engine to start.
BUFFER_BYTES = 1 << 20
BUSY_SECONDS = 1.0
_PREFIX = "\\\\.\\pipe\\ctxdeck-"
_REJECT_REMOTE_CLIENTS = 8
# The server may learn who the client is, but not act in its name.
_IDENTIFICATION_ONLY = 0x110000

Connection = pipe.Connection
has_hung_up = pipe.Connection.has_hung_up


class Listener:
    """Each instance of a pipe takes one client, so several are kept waiting."""

    def __init__(self, name: str, file: locks.FileLock, instances: list[int]) -> None:
        for instance in instances:
            os.set_handle_inheritable(instance, False)
        self.handles = [file.handle, *instances]
        self._name = name
        self._file = file
        self._instances: dict[int, _winapi.Overlapped | None] = dict.fromkeys(instances)
        self._accepting = threading.Lock()

    @classmethod
    def bind(cls, path: str) -> "Listener":
        name = _PREFIX + os.urandom(16).hex()
        instances = [_new_instance(name, is_first=not number) for number in range(BACKLOG)]
        file = locks.lock_emptied(path)
        file.write(name.encode())
        return cls(name, file, instances)

    @classmethod
    def inherit(cls, path: str, handles: list[int]) -> "Listener":
        return cls(address(path), locks.FileLock(handles[0]), handles[1:])

    def accept(self) -> pipe.Connection:
        with self._accepting:
            while not (instance := self._connected()):
                pass
            self._instances[_new_instance(self._name, is_first=False)] = None
            del self._instances[instance]
        return pipe.Connection(instance)

    def close(self) -> None:
        for instance in self._instances:
            _winapi.CloseHandle(instance)
        self._file.close()

    def _connected(self) -> int | None:
        """None if a wait was called off, as happens when the thread that began it ends."""
        waits = []
        for instance, wait in self._instances.items():
            try:
                wait = self._instances[instance] = wait or _winapi.ConnectNamedPipe(instance, overlapped=True)
            except BrokenPipeError:
                # A client has been and gone. What it sent is still there.
                return instance
            waits.append((instance, wait))
        instance, wait = waits[_winapi.WaitForMultipleObjects([wait.event for _, wait in waits], False)]
        self._instances[instance] = None
        with contextlib.suppress(OSError):
            if wait.GetOverlappedResult(False)[1] == _winapi.ERROR_OPERATION_ABORTED:
                return None
        return instance


def address(path: str) -> str:
    with contextlib.suppress(OSError), open(files.open_to_read(path), "rb") as file:
        if locks.is_locked(path) and (name := file.read().decode(errors="replace")).startswith(_PREFIX):
            return name
    return ""


def connect(path: str, timeout: float | None) -> pipe.Connection:
    if not (name := address(path)):
        raise ConnectionRefusedError("nobody listens")
    deadline = time.monotonic() + BUSY_SECONDS
    flags = _winapi.FILE_FLAG_OVERLAPPED | _IDENTIFICATION_ONLY
    while True:
        try:
            return pipe.Connection(
                api.open_handle(name, api.READ | api.WRITE, 0, api.OPEN_EXISTING, flags), timeout
            )
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY or time.monotonic() > deadline:
                raise
        _winapi.WaitNamedPipe(name, int(BUSY_SECONDS * 1000))


def withdraw(path: str) -> None:
    # On some disks a deleted file keeps its name for as long as it is open.
    files.replace(path, f"{path}.old")
    files.delete(f"{path}.old")


def folder_instead_of(path: str) -> str | None:
    return None


def _new_instance(name: str, *, is_first: bool) -> int:
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
    return _winapi.CreateNamedPipe(
        name,
        mode | (_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE if is_first else 0),
        _REJECT_REMOTE_CLIENTS,
        _winapi.PIPE_UNLIMITED_INSTANCES,
        BUFFER_BYTES,
        BUFFER_BYTES,
        0,
        security.owner_only(),
    )
