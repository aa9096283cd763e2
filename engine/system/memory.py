"""The process's own memory: files that are read in place, and handing freed pages back to the system."""

import contextlib
import ctypes
import mmap
import os
import sys
import time
from collections.abc import Iterator

# In CPU seconds, which stand for how much may have been allocated and freed.
BETWEEN_TRIMS = 3.0
WORTH_A_TRIM = 0.3
QUIET = 0.02


class Heap:
    """glibc keeps what is freed: hundreds of megabytes after a large build."""

    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._trimmed_at = self._checked_at = time.process_time()

    def trim_if_due(self) -> None:
        """Call it now and then. It trims during long work, and once that has ended."""
        now = time.process_time()
        is_quiet, self._checked_at = now - self._checked_at < QUIET, now
        if self._trim and now - self._trimmed_at > (WORTH_A_TRIM if is_quiet else BETWEEN_TRIMS):
            self._trim(0)
            self._trimmed_at = now


@contextlib.contextmanager
def mapped(path: str | os.PathLike[str]) -> Iterator[mmap.mmap | bytes]:
    """The content, which stays valid after the block and after the file is deleted.

    Pages that were touched inside the block are given back at its end. Windows holds it in memory instead, since a
    mapped file could not be deleted there.
    """
    with open(path, "rb") as file:
        if sys.platform == "win32":
            yield file.read()
        else:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            yield pages
            pages.madvise(mmap.MADV_DONTNEED)
