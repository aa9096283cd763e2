"""Picking the watcher that this platform and file system allow."""

import contextlib
import logging
import sys
from collections.abc import Callable
from pathlib import Path

from ctxdeck.engine.workspace.stamps import Stamp
from ctxdeck.engine.workspace.watching.base import Watcher, WatchFailed
from ctxdeck.engine.workspace.watching.sweeping import SweepingWatcher

log = logging.getLogger(__name__)

# inotify sees only the writes that go through this kernel.
_SHARED_FILE_SYSTEMS = (
    "nfs",
    "cifs",
    "smb",
    "9p",
    "fuse",
    "virtiofs",
    "vboxsf",
    "drvfs",
    "ceph",
    "fakeowner",
)


def open_watcher(
    root: Path, wake: Callable[[], None], known: Callable[[], dict[str, Stamp]], *, enabled: bool
) -> Watcher:
    if not enabled:
        return SweepingWatcher(root, wake, known, "off")
    if sys.platform != "linux":
        return SweepingWatcher(root, wake, known, "events")
    if not _file_system(root).startswith(_SHARED_FILE_SYSTEMS):
        from ctxdeck.engine.workspace.watching.inotify import InotifyWatcher

        try:
            return InotifyWatcher(root, wake)
        except WatchFailed as error:
            log.warning("Polling for changes: %s", error)
    return SweepingWatcher(root, wake, known, "polling")


def _file_system(root: Path) -> str:
    deepest, kind = -1, ""
    with contextlib.suppress(OSError), open("/proc/self/mounts", errors="surrogateescape") as mounts:
        for mount in mounts:
            _, point, mounted, *_ = mount.split()
            if root.is_relative_to(point.replace("\\040", " ")) and len(point) >= deepest:
                deepest, kind = len(point), mounted
    return kind
