"""Sessions, signals and inherited descriptors."""

import contextlib
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence

assert sys.platform != "win32"

WANTED_DESCRIPTORS = 4096
ORPHAN_CHECK_SECONDS = 0.5
# A tenth of a busy core. Any less, and vectors would never arrive on a machine that is always busy.
MAX_SESSION_NICENESS = 10
_PR_SET_PDEATHSIG = 1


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


def caller_pid() -> int:
    """The program that ran this command."""
    return os.getppid()


def start_worker(command: list[str], env: Mapping[str, str]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """The process, and our end of a connection to it."""
    ours, theirs = socket.socketpair()
    with theirs:
        # Ctrl-C at `ctxdeck serve` is for the engine, which then ends its workers.
        return subprocess.Popen(
            command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=env, start_new_session=True
        ), ours


def become_worker(niceness: int) -> socket.socket:
    """The worker's end. From here on the process ends with its parent, even in the middle of a task."""
    with contextlib.suppress(OSError):
        os.nice(niceness)
        # Desktop Linux shares the CPU among sessions first, where a process's own niceness counts for nothing.
        with open("/proc/self/autogroup", "wb") as session:
            session.write(b"%d" % min(niceness, MAX_SESSION_NICENESS))
    if sys.platform == "linux":
        import ctypes

        # A thread cannot do it while a parser that hangs holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    else:
        threading.Thread(target=_exit_with, args=(os.getppid(),), daemon=True).start()
    return socket.socket(fileno=sys.stdin.fileno())


def _exit_with(parent: int) -> None:
    never = threading.Event()
    while os.getppid() == parent:
        never.wait(ORPHAN_CHECK_SECONDS)
    os._exit(0)
