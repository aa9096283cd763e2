"""Finding changes by comparing stamps, wherever the delivery of events cannot be relied on."""

import os
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal

from watchdog.events import FileSystemEvent, FileSystemEventHandler

from ctxdeck.engine.system.files import status
from ctxdeck.engine.workspace.listing import is_within
from ctxdeck.engine.workspace.stamps import Stamp, seconds_until_settled, stamp_of
from ctxdeck.engine.workspace.watching.base import DEBOUNCE_SECONDS

MIN_POLL_SECONDS = 2.0
# A large tree is polled less often, so that polling stays under this share of a core.
MAX_POLL_LOAD = 0.004
_UNSETTLED = (0, 0)


class SweepingWatcher(FileSystemEventHandler):
    """`drain` looks at every file and folder. The mode only says what wakes the owner between answers."""

    def __init__(
        self,
        root: Path,
        wake: Callable[[], None],
        known: Callable[[], dict[str, Stamp]],
        mode: Literal["events", "polling", "off"],
    ) -> None:
        self.mode = mode
        self._prefix = os.path.join(root, "")
        self._wake = wake
        self._known = known
        self._folders: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()
        self._has_events = threading.Event()
        self._closed = threading.Event()
        self._sweep_seconds = 0.0
        if mode != "off":
            threading.Thread(target=self._run, name="watcher", daemon=True).start()

    def watch(self, scopes: Collection[str], folders: set[str]) -> bool:
        with self._lock:
            for folder in [f for f in self._folders if f not in folders and is_within(f, scopes)]:
                del self._folders[folder]
            added = folders.difference(self._folders)
            self._folders.update({folder: self._folder_stamp(folder) for folder in added})
        return bool(added)

    def drain(self) -> set[str]:
        started = time.monotonic()
        changed = {path for path, stamp in self._known().items() if stamp_of(self._prefix + path) != stamp}
        with self._lock:
            for folder, before in self._folders.items():
                self._folders[folder] = self._folder_stamp(folder)
                if before == _UNSETTLED or before != self._folders[folder]:
                    changed.add(folder)
        self._sweep_seconds = time.monotonic() - started
        return changed

    def close(self) -> None:
        self._closed.set()
        self._has_events.set()

    def on_any_event(self, event: FileSystemEvent) -> None:
        if not event.is_directory and not event.event_type.startswith(("opened", "closed")):
            folder = os.path.dirname(os.fsdecode(event.dest_path or event.src_path))
            if (
                os.path.join(folder, "").removeprefix(self._prefix).replace(os.sep, "/").rstrip("/")
                in self._folders
            ):
                self._has_events.set()

    def _folder_stamp(self, folder: str) -> tuple[int, int]:
        try:
            found = status(self._prefix + folder, follow_symlinks=False)
        except OSError:
            return -1, -1
        return _UNSETTLED if seconds_until_settled(found.st_ctime_ns) else (found.st_ctime_ns, found.st_ino)

    def _run(self) -> None:
        if self.mode == "events":
            self._follow_events()
        self.mode = "polling"
        while not self._closed.wait(max(MIN_POLL_SECONDS, self._sweep_seconds / MAX_POLL_LOAD)):
            self._wake()

    def _follow_events(self) -> None:
        """macOS and Windows stream a whole tree's events at no cost per folder, but deliver them late."""
        from watchdog.observers import Observer

        observer = Observer()
        try:
            observer.schedule(self, self._prefix, recursive=True)
            observer.start()
        except OSError:
            return
        while self._has_events.wait() and not self._closed.wait(DEBOUNCE_SECONDS):
            self._has_events.clear()
            self._wake()
        observer.stop()
