"""Starting, finding and ending the engine and its workers."""

import os
import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.processes import *
else:
    from ctxdeck.engine.system.posix.processes import *


def module_command(module: str, *arguments: str) -> list[str]:
    # -P keeps a project's own modules off the import path.
    return [sys.executable, "-P", "-m", module, *arguments]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
