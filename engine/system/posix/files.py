"""Files on Linux and macOS."""

import contextlib
import os
import stat
import sys

assert sys.platform != "win32"

CLOCK_TICK_NS = 11_000_000
"""File times advance in steps of at most this."""

Status = os.stat_result
status = os.stat
replace = os.replace
long_path = os.fspath


def delete(path: str | os.PathLike[str]) -> None:
    """If it is there."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def make_private(folder: str) -> bool:
    """Create a folder that only this user can enter. False if it is a link or somebody else's."""
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        return False
    if found.st_mode & 0o077:
        os.chmod(folder, 0o700)
    return True


def open_to_read(path: str) -> int:
    """A descriptor. It follows no link and waits for no pipe, should the file have been swapped for one."""
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def is_read_only_disk(folder: str) -> bool:
    return bool(os.statvfs(folder).f_flag & os.ST_RDONLY)


def application_settings() -> str:
    """The folder in which desktop programs keep their settings."""
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Application Support")
    return os.path.expanduser(os.environ.get("XDG_CONFIG_HOME") or "~/.config")
