"""A time limit for a short-lived process. When it passes, whoever waits for the process sees it exit with 0."""

import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.deadline import Deadline
else:
    from ctxdeck.engine.system.posix.deadline import Deadline

__all__ = ["Deadline"]
