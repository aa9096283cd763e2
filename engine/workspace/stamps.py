"""Telling whether a file has changed without reading it."""

import os

Stamp = tuple[int, int, int, int]
"""Size, mtime, ctime and inode. ctime catches an edit whose mtime was put back."""

MISSING: Stamp = (-1, 0, 0, 0)
_SIGNED_64 = (1 << 63) - 1


def stamp_from(found: os.stat_result) -> Stamp:
    return found.st_size, found.st_mtime_ns & _SIGNED_64, found.st_ctime_ns, found.st_ino & _SIGNED_64


def stamp_of(path: str | os.PathLike[str], *, follow_links: bool = False) -> Stamp:
    try:
        return stamp_from(os.stat(path, follow_symlinks=follow_links))
    except OSError:
        return MISSING
