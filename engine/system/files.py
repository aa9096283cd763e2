"""Files and folders: keeping them private, and reading those that other programs are changing."""

import sys

if sys.platform == "win32":
    from ctxdeck.engine.system.windows.files import (
        CLOCK_TICK_NS,
        Status,
        application_settings,
        delete,
        is_read_only_disk,
        long_path,
        make_private,
        open_to_read,
        replace,
        status,
    )
else:
    from ctxdeck.engine.system.posix.files import (
        CLOCK_TICK_NS,
        Status,
        application_settings,
        delete,
        is_read_only_disk,
        long_path,
        make_private,
        open_to_read,
        replace,
        status,
    )

__all__ = [
    "CLOCK_TICK_NS",
    "Status",
    "application_settings",
    "delete",
    "is_read_only_disk",
    "long_path",
    "make_private",
    "open_to_read",
    "replace",
    "status",
]
