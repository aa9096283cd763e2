"""How far the kernel's reports of changed files can be trusted."""

import contextlib
import sys
from pathlib import Path
from typing import Literal

# inotify sees only the writes that go through this kernel.
_SHARED_FILE_SYSTEMS = "nfs cifs smb 9p fuse virtiofs vboxsf drvfs ceph fakeowner"


def event_delivery(root: Path) -> Literal["queued", "late", "none"]:
    """`queued`: a finished write is in inotify's queue already. `late`: its event comes some time afterwards."""
    if sys.platform != "linux":
        return "late"
    return "none" if _file_system(root).startswith(tuple(_SHARED_FILE_SYSTEMS.split())) else "queued"


def _file_system(root: Path) -> str:
    deepest, kind = -1, ""
    with (
        contextlib.suppress(OSError),
        open("/proc/self/mounts", encoding="utf-8", errors="surrogateescape") as mounts,
    ):
        for mount in mounts:
            _, point, mounted, *_ = mount.split()
            if root.is_relative_to(point.replace("\\040", " ")) and len(point) >= deepest:
                deepest, kind = len(point), mounted
    return kind
