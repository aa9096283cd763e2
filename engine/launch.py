"""Taking ownership of a worktree and starting its engine. Standard library only."""

import os

from ctxdeck.engine.locations import RunFiles, make_private_folder, unwritable_state
from ctxdeck.engine.system.endpoint import Listener
from ctxdeck.engine.system.locks import FileLock, is_locked, try_lock
from ctxdeck.engine.system.processes import module_command, start_detached

PID_CHARS = 16


def take_ownership(files: RunFiles) -> tuple[FileLock, Listener] | None:
    """The kernel lock on a worktree, with its listening socket. None if a live process owns the worktree.

    Whoever starts an engine takes both and hands them over. So racing clients start one process between
    them, and can connect at once while it is still importing.
    """
    make_private_folder(files.folder)
    lock = None
    try:
        if (lock := try_lock(files.lock)) is None:
            return None
        # Blanked, not truncated: on a full disk the engine could not write its pid, and nobody could stop it.
        lock.write(b" " * PID_CHARS)
        return lock, Listener.bind(files.socket)
    except OSError as error:
        if lock:
            lock.close()
        raise unwritable_state(files.folder, error) from None


def owner_pid(files: RunFiles) -> int | None:
    if not is_locked(files.lock):
        return None
    with open(files.lock, "rb") as lock:
        written = lock.read().strip()
    return int(written) if written.isdigit() else None


def spawn_engine(root: str, files: RunFiles, *, passive: bool) -> bool:
    """Start the engine without waiting for it. False if the worktree already has an owner."""
    if (owned := take_ownership(files)) is None:
        return False
    lock, listener = owned
    handles = [lock.handle, *listener.handles]
    mode = "passive" if passive else "active"
    command = module_command("ctxdeck.engine.service", root, *map(str, handles), mode)
    try:
        start_detached(
            command, {**os.environ, "CTXDECK_HOME": os.path.dirname(files.folder)}, files.log, handles
        )
    except OSError as error:
        raise unwritable_state(files.log, error) from None
    finally:
        listener.close()
        lock.close()
    return True
