"""The Win32 calls that Python does not offer, or offers only for ANSI names."""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any, TypeVar

assert sys.platform == "win32"

T = TypeVar("T")

READ, WRITE, APPEND, READ_ATTRIBUTES = 0x80000000, 0x40000000, 0x100084, 0x80
SHARE_READ, SHARE_WRITE, SHARE_DELETE = 1, 2, 4
SHARE_ALL = SHARE_READ | SHARE_WRITE | SHARE_DELETE
CREATE_ALWAYS, OPEN_EXISTING, OPEN_ALWAYS = 2, 3, 4
ACCESS_DENIED, SHARING_VIOLATION = 5, 32
# The limit for a folder, which is lower than a file's 260.
MAX_SHORT_PATH = 247
POLL_SECONDS = 0.01
_FAILED = (0, None, HANDLE(-1).value)


def function(library: str, name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """One that raises `OSError` when it returns zero or an invalid handle."""
    call = ctypes.WinDLL(library, use_last_error=True)[name]
    call.restype, call.argtypes = result, parameters

    def checked(*arguments: object) -> Any:
        if (returned := call(*arguments)) in _FAILED:
            raise ctypes.WinError(ctypes.get_last_error())
        return returned

    return checked


close_handle = function("kernel32", "CloseHandle", BOOL, HANDLE)
_create_file = function(
    "kernel32", "CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
)


def long_path(path: str | os.PathLike[str]) -> str:
    """In the form that lifts the limit on length, if it needs that."""
    given = os.fspath(path)
    if len(given) <= MAX_SHORT_PATH or given.startswith("\\\\?\\"):
        return given
    full = os.path.abspath(given)
    return f"\\\\?\\UNC{full[1:]}" if full.startswith("\\\\") else f"\\\\?\\{full}"


def open_handle(path: str | os.PathLike[str], access: int, share: int, creation: int, flags: int = 0) -> int:
    try:
        return int(_create_file(long_path(path), access, share, None, creation, flags, None))
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def once_free(action: Callable[[], T], seconds: float) -> T:
    """Tries again while the file is open elsewhere. A virus scanner opens every new one for a moment."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except PermissionError as error:
            if error.winerror not in (ACCESS_DENIED, SHARING_VIOLATION) or time.monotonic() > deadline:
                raise
        time.sleep(POLL_SECONDS)
