"""A lock is a descriptor under `flock`."""

import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator

assert sys.platform != "win32"


class FileLock:
    """Held until `close`. A child process that inherits `handle` holds it too."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        os.set_inheritable(handle, False)

    def write(self, content: bytes) -> None:
        """Over the start of the file, which others can read meanwhile."""
        os.pwrite(self.handle, content, 0)

    def close(self) -> None:
        os.close(self.handle)


def try_lock(path: str | os.PathLike[str]) -> FileLock | None:
    """None if it is held. Creates the file."""
    lock = FileLock(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(lock.handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # If it was deleted after we opened it, holding it would keep nobody out.
        if os.fstat(lock.handle).st_nlink:
            return lock
    lock.close()
    return None


@contextlib.contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Waits for the lock. Creates the file."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_locked(path: str | os.PathLike[str]) -> bool:
    try:
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
