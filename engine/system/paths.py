"""The ways in which one path can be spelt."""

import os
import sys

_SYSTEM_VARIABLES = "SYSTEMROOT PROGRAMFILES PROGRAMFILES(X86) PROGRAMDATA APPDATA LOCALAPPDATA ONEDRIVE TEMP"


def native_path(given: str) -> str:
    """With `~` expanded. On Windows, git-bash's `/c/Users` is `C:/Users`."""
    if sys.platform == "win32":
        drive, _, rest = given.removeprefix("/cygdrive")[1:].partition("/")
        if given[:1] == "/" and len(drive) == 1 and drive.isascii() and drive.isalpha():
            return f"{drive.upper()}:/{rest}"
    return os.path.expanduser(given)


def real_path(path: "str | os.PathLike[str]") -> str:
    """Without links and in the case that the disk has, so that one folder has one spelling."""
    parent, names = os.path.realpath(path), []
    while name := os.path.basename(parent):
        parent = os.path.dirname(parent)
        names.append(_as_on_disk(parent, name))
    return os.path.join(parent.upper() if parent[1:2] == ":" else parent, *reversed(names))


def _as_on_disk(folder: str, name: str) -> str:
    # Where case matters this fails, and so spares the listing.
    if not os.path.lexists(os.path.join(folder, name.swapcase())):
        return name
    try:
        names = os.listdir(folder)
    except OSError:
        return name
    if name in names:
        return name
    from unicodedata import normalize

    # macOS also ignores whether an accent is a character of its own.
    wanted = normalize("NFC", name).casefold()
    return next((one for one in names if normalize("NFC", one).casefold() == wanted), name)


def system_folders() -> list[str]:
    """Those that hold programs or all of a user's data, where the environment names them."""
    if sys.platform != "win32":
        return []
    return [folder for name in _SYSTEM_VARIABLES.split() if (folder := os.environ.get(name))]
