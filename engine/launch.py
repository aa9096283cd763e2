"""Taking ownership of a worktree and starting its engine. Standard library only."""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys

from ctxdeck.engine.locations import RunFiles, make_private_folder, unwritable_state

PID_CHARS = 16


class Claim:
    """The kernel lock on a worktree, with its listening socket.

    Whoever starts an engine makes the claim and hands it over. So racing clients start one process between
    them, and can connect at once while it is still importing.
    """

    def __init__(self, lock: int, listener: socket.socket) -> None:
        self.lock = lock
        self.listener = listener

    def close(self) -> None:
        self.listener.close()
        os.close(self.lock)


def claim(files: RunFiles) -> Claim | None:
    """None if a live process owns the worktree."""
    make_private_folder(files.folder)
    try:
        lock = os.open(files.lock, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise unwritable_state(files.folder, error) from None
    listener = socket.socket(socket.AF_UNIX)
    owned = Claim(lock, listener)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(lock).st_nlink == 0:
            # It was cleared away after we opened it, so holding it would keep nobody out.
            raise BlockingIOError
        # Blanked, not truncated: on a full disk the engine could not write its pid, and nobody could stop it.
        os.pwrite(lock, b" " * PID_CHARS, 0)
        # We hold the lock, so a socket file can only be a dead engine's.
        with contextlib.suppress(FileNotFoundError):
            os.unlink(files.socket)
        listener.bind(files.socket)
        os.chmod(files.socket, 0o600)
        listener.listen(socket.SOMAXCONN)
    except OSError as error:
        owned.close()
        if isinstance(error, BlockingIOError):
            return None
        raise unwritable_state(files.folder, error) from None
    return owned


def is_locked(path: str | os.PathLike[str]) -> bool:
    try:
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def owner_pid(files: RunFiles) -> int | None:
    if not is_locked(files.lock):
        return None
    with open(files.lock) as lock:
        written = lock.read().strip()
    return int(written) if written.isdigit() else None


def spawn_engine(root: str, files: RunFiles, *, passive: bool) -> bool:
    """Start the engine without waiting for it. False if the worktree already has an owner."""
    owned = claim(files)
    if owned is None:
        return False
    descriptors = (owned.lock, owned.listener.fileno())
    # -P keeps a project's own modules off the import path.
    command = [sys.executable, "-P", "-m", "ctxdeck.engine.service", root, *map(str, descriptors)]
    try:
        with open(files.log, "ab") as log:
            # The shell exits at once, so the engine is nobody's child and outlives an agent's process tree.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *command, "passive" if passive else "active"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={**os.environ, "CTXDECK_HOME": os.path.dirname(files.folder)},
                pass_fds=descriptors,
                start_new_session=True,
                check=True,
            )
    except OSError as error:
        raise unwritable_state(files.log, error) from None
    finally:
        owned.close()
    return True
