"""Starting, finding and ending the engine and its workers."""

import os
import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.processes import (
        become_server,
        become_worker,
        caller_pid,
        is_running,
        start_detached,
        start_worker,
        stop,
    )
else:
    from ctxdeck.engine.system.posix.processes import (
        become_server,
        become_worker,
        caller_pid,
        is_running,
        start_detached,
        start_worker,
        stop,
    )

__all__ = [
    "become_server",
    "become_worker",
    "caller_pid",
    "is_running",
    "module_command",
    "start_detached",
    "start_worker",
    "stop",
    "usable_cores",
]


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a project's own modules off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
