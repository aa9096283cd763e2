"""Starting, finding and ending the engine's process."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

WANTED_DESCRIPTORS = 4096


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a project's own modules off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def start_detached(command: list[str], env: Mapping[str, str], log: str, handles: Sequence[int]) -> None:
    """Start a process that outlives this one's tree. It inherits the handles, and its output is added to `log`."""
    with open(log, "ab") as output:
        # The shell exits at once, so the process is nobody's child.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=env,
            pass_fds=handles,
            start_new_session=True,
            check=True,
        )


def become_server(stopping: threading.Event) -> None:
    """Make new files private, allow many connections, and set the event when this process is asked to stop."""
    os.umask(0o077)
    # macOS starts a process with 256 descriptors.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, WANTED_DESCRIPTORS), hard))
    # A handler runs on this thread, which may at that moment hold the event's own lock.
    for ending in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(ending, lambda *_: threading.Thread(target=stopping.set).start())


def stop(pid: int, *, force: bool) -> None:
    """Ask a server to stop, or kill it. Does not wait."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL if force else signal.SIGTERM)


def is_running(pid: int) -> bool:
    """Whether this user has such a process."""
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
