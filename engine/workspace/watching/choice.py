"""Picking the watcher that this platform and file system allow."""

import logging
from collections.abc import Callable
from pathlib import Path

from ctxdeck.engine.system.file_events import event_delivery
from ctxdeck.engine.workspace.stamps import Stamp
from ctxdeck.engine.workspace.watching.base import Watcher, WatchFailed
from ctxdeck.engine.workspace.watching.sweeping import SweepingWatcher

log = logging.getLogger(__name__)


def open_watcher(
    root: Path, wake: Callable[[], None], known: Callable[[], dict[str, Stamp]], *, enabled: bool
) -> Watcher:
    if not enabled:
        return SweepingWatcher(root, wake, known, "off")
    if (delivery := event_delivery(root)) == "late":
        return SweepingWatcher(root, wake, known, "events")
    if delivery == "queued":
        from ctxdeck.engine.workspace.watching.inotify import InotifyWatcher

        try:
            return InotifyWatcher(root, wake)
        except WatchFailed as error:
            log.warning("Polling for changes: %s", error)
    return SweepingWatcher(root, wake, known, "polling")
