"""Comparing the tree with the index: what has changed, and when to look."""

import logging
import os
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal

from ctxdeck.engine.api.settings import Indexer
from ctxdeck.engine.system.file_events import event_delivery
from ctxdeck.engine.workspace.listing import (
    ENVIRONMENT_MARKERS,
    EVERYTHING,
    MAX_PATHSPECS,
    Lister,
    is_within,
    parent_of,
)
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.stamps import FOLDER, MISSING, UNNAMEABLE, Stamp, stamp_of
from ctxdeck.engine.workspace.watching.base import Watcher, WatchFailed
from ctxdeck.engine.workspace.watching.sweeping import SweepingWatcher

log = logging.getLogger(__name__)

_CHANGES_ITS_FOLDER = (".gitignore", ".git", *ENVIRONMENT_MARKERS)


class Tracker:
    """Holds for one version of the indexer's settings. `known` gives the stamps that the index has."""

    def __init__(
        self,
        project: Project,
        settings: Indexer,
        wake: Callable[[], None],
        known: Callable[[], dict[str, Stamp]],
    ) -> None:
        self.settings = settings
        self.lister = Lister(project, settings.ignore)
        self._root = project.root
        self._prefix = os.path.join(project.root, "")
        self._wake = wake
        self._known = known
        self._watcher: Watcher | None = None
        self._rules: dict[str, Stamp] = {}
        self._unseen: set[str] = set()
        self._retired = False
        self._lock = threading.Lock()

    @property
    def mode(self) -> Literal["events", "polling", "off"]:
        watcher = self._watcher
        return watcher.mode if watcher else "off"

    @property
    def following(self) -> bool:
        return self._watcher is not None

    def changes(self) -> set[str]:
        """Scopes that cover every write since the last call. Nothing until `follow` has been called."""
        with self._lock:
            if self._watcher is None:
                return set()
            scopes, self._unseen = self._unseen | self._watcher.drain(), set()
            for file, before in self._rules.items():
                self._rules[file] = stamp_of(file, follow_links=True)
                if self._rules[file] != before:
                    scopes.add(EVERYTHING)
        return {
            parent_of(scope) if scope.rpartition("/")[2] in _CHANGES_ITS_FOLDER else scope for scope in scopes
        }

    def scan(self, scopes: Collection[str], known: Collection[str]) -> tuple[dict[str, Stamp], list[str]]:
        """The files that are within the scopes now, and the known ones that no longer are."""
        found: dict[str, Stamp] = {}
        for scope in scopes:
            # A file that was wanted and is still there needs no word from git.
            if scope in known and (stamp := stamp_of(self._prefix + scope)) not in (MISSING, FOLDER):
                found[scope] = stamp
        unsure = {_nameable(scope) for scope in scopes if scope not in found}
        if not unsure:
            return found, []
        # But a wider scope may be here because the ignore rules have changed.
        found = {path: stamp for path, stamp in found.items() if not is_within(path, unsure)}
        found.update(self.lister.files({EVERYTHING} if EVERYTHING in unsure else unsure))
        # Comparing prefixes first spares most paths the slower, exact test.
        starts = tuple(unsure) if len(unsure) <= MAX_PATHSPECS else EVERYTHING
        absent = (path for path in known if path.startswith(starts) and path not in found)
        return found, [path for path in absent if is_within(path, unsure)]

    def follow(self, scopes: Collection[str], files: Collection[str]) -> bool:
        """Watch the folders within the scopes. True if some are new: a write may have slipped by, so scan again."""
        if self._watcher is None and EVERYTHING not in scopes:
            return False
        scopes = {scope for scope in scopes if scope not in files or stamp_of(self._prefix + scope) == FOLDER}
        if not scopes:
            return False
        folders = self.lister.folders(scopes, files)
        rule_files = self.lister.rule_files() if EVERYTHING in scopes else None
        with self._lock:
            if self._retired:
                return False
            has_new_rules = rule_files is not None and self._use_rules(rule_files)
            if self._watcher is None:
                self._watcher = open_watcher(
                    self._root, self._wake, self._stamps, enabled=self.settings.watch
                )
            try:
                return self._watcher.watch(scopes, folders) or has_new_rules
            except WatchFailed as error:
                log.warning("Polling for changes: %s", error)
                self._watcher.close()
                self._unseen.add(EVERYTHING)
                self._watcher = SweepingWatcher(self._root, self._wake, self._stamps, "polling")
                self._watcher.watch({EVERYTHING}, self.lister.folders({EVERYTHING}, self._known()) | folders)
                return True

    def look_again(self, scopes: Collection[str]) -> None:
        """Have the next call of `changes` report these too."""
        with self._lock:
            self._unseen.update(scopes)

    def close(self, *, for_good: bool = False) -> None:
        """`for_good` also stops a scan that is under way from following again."""
        with self._lock:
            self._retired |= for_good
            if self._watcher:
                self._watcher.close()
                self._watcher, self._rules = None, {}

    def _use_rules(self, files: set[str]) -> bool:
        """True if any is new."""
        new = files - self._rules.keys()
        self._rules = {file: self._rules.get(file) or stamp_of(file, follow_links=True) for file in files}
        return bool(new)

    def _stamps(self) -> dict[str, Stamp]:
        return {path: stamp for path, stamp in self._known().items() if stamp != UNNAMEABLE}


def _nameable(scope: str) -> str:
    """The index knows a path that is not UTF-8 only by an escaped name, so its folder is listed instead."""
    while scope.encode(errors="replace").decode() != scope:
        scope = parent_of(scope)
    return scope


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
