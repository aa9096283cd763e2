"""Telling whether a file has changed without reading it."""

import os
import stat
import time

from ctxdeck.engine.system.files import CLOCK_TICK_NS, Status, status

Stamp = tuple[int, int, int, int]
"""Size, mtime, ctime and inode. ctime catches an edit whose mtime was put back."""

MISSING: Stamp = (-1, 0, 0, 0)
UNNAMEABLE: Stamp = (-2, 0, 0, 0)
"""Stands for a file whose name is not UTF-8, and which we therefore know only by an escaped name."""
FOLDER: Stamp = (-3, 0, 0, 0)

_SIGNED_64 = (1 << 63) - 1
_SECOND = 1_000_000_000


def stamp_from(found: Status) -> Stamp:
    if stat.S_ISDIR(found.st_mode):
        return FOLDER
    return found.st_size, found.st_mtime_ns & _SIGNED_64, found.st_ctime_ns, found.st_ino & _SIGNED_64


def stamp_of(path: str | os.PathLike[str], *, follow_links: bool = False) -> Stamp:
    try:
        return stamp_from(status(path, follow_symlinks=follow_links))
    except OSError:
        return MISSING


def changed_at(path: str | os.PathLike[str]) -> float:
    """The Unix time of its last write or move; 0 if it is not there."""
    try:
        found = status(path, follow_symlinks=False)
    except OSError:
        return 0.0
    return max(found.st_ctime_ns, min(found.st_mtime_ns, time.time_ns())) / _SECOND


def seconds_until_settled(ctime_ns: int) -> float:
    """File times advance in ticks. Until this one has passed, a second write could leave the same stamp."""
    tick = CLOCK_TICK_NS if ctime_ns % _SECOND else _SECOND + CLOCK_TICK_NS
    age = time.time_ns() - ctime_ns
    return (tick - age) / _SECOND if 0 <= age < tick else 0.0
