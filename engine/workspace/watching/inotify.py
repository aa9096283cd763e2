"""Watching on Linux, with watchdog's inotify layer.

Its observer would descend into ignored folders and pass events through two threads, which leaves no way to know
that all have arrived. Here each folder gets one flat watch, and whoever needs an answer reads the queue itself.
"""

import contextlib
import errno
import functools
import operator
import os
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    Mask,
    WatchDescriptor,
)

from ctxdeck.engine.system.inotify import Inotify
from ctxdeck.engine.workspace.listing import EVERYTHING, is_within
from ctxdeck.engine.workspace.watching.base import DEBOUNCE_SECONDS, WatchFailed

_EVENTS = ("MODIFY", "ATTRIB", "MOVED_FROM", "MOVED_TO", "CREATE", "DELETE", "ONLYDIR", "DONT_FOLLOW")
_MASK = Mask(functools.reduce(operator.or_, (getattr(InotifyConstants, f"IN_{name}") for name in _EVENTS)))
_OWNER = CallbackId(0)


class InotifyWatcher:
    mode: Literal["events"] = "events"

    def __init__(self, root: Path, wake: Callable[[], None]) -> None:
        try:
            self._inotify = Inotify()
        except OSError as error:
            raise WatchFailed(error.strerror) from None
        self._root = root
        self._wake = wake
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._folders: dict[WatchDescriptor, str] = {}
        self._descriptors: dict[str, WatchDescriptor] = {}
        self._changed: set[str] = set()
        threading.Thread(target=self._debounce, name="watcher", daemon=True).start()

    def watch(self, scopes: Collection[str], folders: set[str]) -> bool:
        with self._lock:
            # A folder may have been replaced under the same name.
            self._read_queue()
            if any(scope in self._descriptors for scope in scopes):
                self._forget([f for f in self._descriptors if f not in folders and is_within(f, scopes)])
            added = [self._add(folder) for folder in folders if folder not in self._descriptors]
        return any(added)

    def drain(self) -> set[str]:
        with self._lock:
            self._read_queue()
            changed, self._changed = self._changed, set()
        return changed

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._inotify.close()

    def on_event(self, event: InotifyEvent) -> None:
        folder = self._folders.get(event.wd)
        if folder is None or not event.name:
            return
        name = os.fsdecode(event.name)
        path = f"{folder}/{name}" if folder else name
        if name != ".git" or not (event.is_attrib or event.is_modify):
            self._changed.add(path)
        if event.is_directory and not event.is_attrib and path in self._descriptors:
            self._forget(
                [below for below in self._descriptors if below == path or below.startswith(f"{path}/")]
            )

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        if (folder := self._folders.pop(wd, None)) is not None:
            del self._descriptors[folder]
            self._changed.add(folder)

    def on_queue_overflow(self) -> None:
        """A lost move would leave a watch under the wrong name, so they are all made again."""
        self._forget([folder for folder in self._descriptors if folder])

    def on_events_lost(self) -> None:
        self._changed.add(EVERYTHING)

    def _add(self, folder: str) -> bool:
        path = os.fsencode(self._root / folder)
        try:
            # watchdog hides EACCES and hands back a descriptor of -1.
            if not os.access(path, os.R_OK):
                return False
            descriptor = self._inotify.add_callback(path, _MASK, self, _OWNER)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EMFILE, errno.ENOMEM):
                raise WatchFailed(error.strerror) from None
            return False
        other = self._folders.get(descriptor, folder)
        with contextlib.suppress(OSError):
            if other != folder and os.path.samefile(self._root / other, path):
                raise WatchFailed(f"{folder} and {other} are one folder, mounted twice")
        self._descriptors.pop(other, None)
        self._folders[descriptor], self._descriptors[folder] = folder, descriptor
        return True

    def _forget(self, folders: list[str]) -> None:
        descriptors = [self._descriptors.pop(folder) for folder in folders]
        for descriptor in descriptors:
            del self._folders[descriptor]
        self._inotify.remove_callbacks([(descriptor, _OWNER) for descriptor in descriptors])

    def _read_queue(self) -> None:
        if not self._closed.is_set():
            self._inotify.read_queue()

    def _debounce(self) -> None:
        while not self._closed.is_set():
            # The time-out picks up what `watch` read from the queue on its way.
            if (self._inotify.wait(2) or self._changed) and not self._closed.wait(DEBOUNCE_SECONDS):
                self._wake()
        with self._lock:
            self._inotify.release()
