"""Files on Windows, where one that is open can be neither deleted nor replaced unless its opener allowed that."""

import contextlib
import ctypes
import gc
import msvcrt
import os
import stat
import sys
import time
from collections import namedtuple
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

from ctxdeck.engine.system.windows import api, security

assert sys.platform == "win32"

CLOCK_TICK_NS = 17_000_000
BUSY_SECONDS = 3.0
READ_BUSY_SECONDS = 0.25
_FOLDERS_TOO, _THE_LINK_ITSELF = 0x02000000, 0x00200000
_BASIC_INFORMATION, _TAG_INFORMATION = 0, 9
# Set for links and junctions, but not for files that merely live in the cloud.
_NAMES_ANOTHER_FILE = 0x20000000
_TICKS_BEFORE_1970 = 116_444_736_000_000_000

_information = api.function("kernel32", "GetFileInformationByHandleEx", BOOL, HANDLE, DWORD, LPVOID, DWORD)
_create_folder = api.function("kernel32", "CreateDirectoryW", BOOL, LPCWSTR, LPVOID)

Status = namedtuple("Status", "st_mode st_size st_mtime_ns st_ctime_ns st_ino")
long_path = api.long_path


def status(path: str | os.PathLike[str], *, follow_symlinks: bool = True) -> Status:
    """`os.stat` gives the time of creation as ctime, and takes a junction for a folder."""
    flags = _FOLDERS_TOO | (0 if follow_symlinks else _THE_LINK_ITSELF)
    handle = api.open_handle(path, api.READ_ATTRIBUTES, api.SHARE_ALL, api.OPEN_EXISTING, flags)
    descriptor = msvcrt.open_osfhandle(handle, os.O_NOINHERIT)
    try:
        found, times, tag = os.fstat(descriptor), (ctypes.c_int64 * 5)(), (DWORD * 2)()
        _information(handle, _BASIC_INFORMATION, times, ctypes.sizeof(times))
        if found.st_file_attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and not follow_symlinks:
            _information(handle, _TAG_INFORMATION, tag, ctypes.sizeof(tag))
    finally:
        os.close(descriptor)
    mode = stat.S_IFLNK if tag[1] & _NAMES_ANOTHER_FILE else found.st_mode
    # FAT keeps no time of change, and a folder's own time stands still there. So a folder always counts as changed.
    unknown = time.time_ns() if stat.S_ISDIR(mode) else found.st_mtime_ns
    changed = (times[3] - _TICKS_BEFORE_1970) * 100 if times[3] else unknown
    return Status(mode, found.st_size, found.st_mtime_ns, changed, found.st_ino)


def make_private(folder: str) -> bool:
    if not os.path.isdir(parent := os.path.dirname(folder)) and parent != folder:
        make_private(parent)
    with contextlib.suppress(FileExistsError):
        _create_folder(long_path(folder), security.owner_only())
    if not stat.S_ISDIR(status(folder, follow_symlinks=False).st_mode) or not security.is_ours(folder):
        return False
    # Not every disk has access lists.
    with contextlib.suppress(OSError):
        security.restrict_to_owner(folder)
    return True


def open_to_read(path: str) -> int:
    handle = api.once_free(
        lambda: api.open_handle(path, api.READ, api.SHARE_ALL, api.OPEN_EXISTING), READ_BUSY_SECONDS
    )
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)


def delete(path: str | os.PathLike[str]) -> None:
    with contextlib.suppress(FileNotFoundError):
        try:
            os.unlink(long_path(path))
        except PermissionError:
            # A cursor that is garbage keeps its closed database open.
            gc.collect()
            api.once_free(lambda: os.unlink(long_path(path)), BUSY_SECONDS)


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    api.once_free(lambda: os.replace(long_path(source), long_path(target)), BUSY_SECONDS)


def is_read_only_disk(folder: str) -> bool:
    """SQLite's own message says so here."""
    return False


def application_settings() -> str:
    return os.environ.get("APPDATA") or os.path.expanduser("~\\AppData\\Roaming")
