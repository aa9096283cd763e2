"""Files that are read in place."""

import contextlib
import mmap
import os
import sys
from collections.abc import Iterator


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
