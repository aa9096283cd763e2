"""Files that are read in place."""

import contextlib
import mmap
import os
from collections.abc import Iterator


@contextlib.contextmanager
def mapped(path: str | os.PathLike[str]) -> Iterator[mmap.mmap]:
    """The content, which stays valid after the block and after the file is deleted.

    Pages that were touched inside the block are given back at its end.
    """
    with open(path, "rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    yield pages
    pages.madvise(mmap.MADV_DONTNEED)
