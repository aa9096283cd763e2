"""Where a project's root, socket, lock and log are.

Every short-lived command imports this, so it keeps to `os.path`: pathlib is slow to import.
"""

import errno
import os

# `hashlib` gives this very function, after loading OpenSSL.
from _blake2 import blake2b

from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.system.endpoint import address, folder_instead_of
from ctxdeck.engine.system.paths import native_path, real_path


def state_home() -> str:
    return real_path(native_path(os.environ.get("CTXDECK_HOME", "").strip() or "~/.ctxdeck"))


def project_root(given: "str | os.PathLike[str] | None" = None) -> str:
    """The folder given, else the git worktree that holds the working directory, else that directory."""
    if given is not None:
        root = real_path(native_path(os.fspath(given)))
        if not os.path.isdir(root):
            raise EngineError("no_project", f"{os.fspath(given)} is not a folder.")
        return root
    try:
        start = real_path(os.getcwd())
    except FileNotFoundError:
        raise EngineError("no_project", "The working directory is gone. Pass --project DIR.") from None
    return enclosing_worktree(start) or start


def enclosing_worktree(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def path_key(path: str) -> str:
    return blake2b(os.fsencode(path), digest_size=8).hexdigest()


class RunFiles:
    """The files through which clients find one worktree's engine. No setting moves them."""

    def __init__(self, root: str) -> None:
        self.folder = os.path.join(state_home(), "run")
        stem = os.path.join(self.folder, path_key(root))
        self.lock = f"{stem}.lock"
        self.log = f"{stem}.log"
        self.socket = f"{stem}.sock"
        if short := folder_instead_of(self.socket):
            make_private_folder(short)
            self.socket = os.path.join(short, f"{path_key(stem)}.sock")

    @property
    def address(self) -> str:
        """What to connect to: the socket, or on Windows the pipe that its file names."""
        return address(self.socket)


def make_private_folder(folder: str) -> None:
    """Create a folder that only this user can enter, and refuse one that somebody else controls."""
    from ctxdeck.engine.system.files import make_private

    try:
        if not make_private(folder):
            raise EngineError("state_unsafe", f"{folder} is a link or another user's. Remove it.", 500)
    except OSError as error:
        raise unwritable_state(folder, error) from None


def unwritable_state(path: str, error: OSError) -> EngineError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return EngineError("disk_full", f"Cannot write to {path}: the disk is full. Free some space.", 507)
    advice = "Make it writable, or set CTXDECK_HOME to a folder that is."
    return EngineError("state_unwritable", f"Cannot write to {path}: {error.strerror}. {advice}", 500)
