"""A lock is a handle that shares its file with no other writer. Unlike a locked range, a child can inherit it."""

import contextlib
import msvcrt
import os
import sys
import time
from collections.abc import Iterator

from ctxdeck.engine.system.windows import api

assert sys.platform == "win32"

_NO_OTHER_WRITER = api.SHARE_READ | api.SHARE_DELETE


class FileLock:
    def __init__(self, handle: int) -> None:
        self.handle = handle
        os.set_handle_inheritable(handle, False)
        self._descriptor = msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    def write(self, content: bytes) -> None:
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        os.write(self._descriptor, content)

    def close(self) -> None:
        os.close(self._descriptor)


def try_lock(path: str | os.PathLike[str]) -> FileLock | None:
    handle = _open(path, api.READ | api.WRITE, api.OPEN_ALWAYS)
    return FileLock(handle) if handle else None


def lock_emptied(path: str) -> FileLock:
    """Waits for the lock. Nobody sees the file locked with its old content."""
    while not (handle := _open(path, api.READ | api.WRITE, api.CREATE_ALWAYS)):
        time.sleep(api.POLL_SECONDS)
    return FileLock(handle)


@contextlib.contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    with contextlib.closing(lock_emptied(os.fspath(path))):
        yield


def is_locked(path: str | os.PathLike[str]) -> bool:
    try:
        handle = _open(path, api.READ, api.OPEN_EXISTING)
    except FileNotFoundError:
        return False
    if handle:
        api.close_handle(handle)
    return not handle


def _open(path: str | os.PathLike[str], access: int, creation: int) -> int | None:
    try:
        return api.open_handle(path, access, _NO_OTHER_WRITER, creation)
    except PermissionError as error:
        if error.winerror == api.SHARING_VIOLATION:
            return None
        raise
