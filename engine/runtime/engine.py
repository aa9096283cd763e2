"""Everything that one engine process holds for its worktree."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from ctxdeck.engine.agents.conversation import Conversations
from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.index.index import Index
from ctxdeck.engine.locations import RunFiles
from ctxdeck.engine.storage.database import any_deleted
from ctxdeck.engine.system.endpoint import withdraw
from ctxdeck.engine.workspace.project import Project
from ctxdeck.engine.workspace.settings import LiveSettings

log = logging.getLogger(__name__)

P = TypeVar("P", bound="Part")
Listener = Callable[[bytes], None]


class Events:
    def __init__(self) -> None:
        self._listeners: tuple[Listener, ...] = ()
        self._changing = threading.Lock()

    @property
    def heard(self) -> bool:
        """Whether anyone listens, so that costly event data need not be built for nobody."""
        return bool(self._listeners)

    def publish(self, kind: str, data: object = None) -> None:
        """Never blocks. `data` is anything that msgspec can encode."""
        if self._listeners:
            frame = b"event: %s\ndata: %s\n\n" % (kind.encode(), msgspec.json.encode(data))
            for listener in self._listeners:
                listener(frame)

    @contextlib.contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        with self._changing:
            self._listeners += (listener,)
        try:
            yield
        finally:
            with self._changing:
                self._listeners = tuple(other for other in self._listeners if other is not listener)


class Part:
    """A feature's long-lived state. `Engine.part` builds each on first use, so unused ones cost nothing."""

    def __init__(self, engine: "Engine") -> None:
        self.engine = engine

    def close(self) -> None:
        """Called once, when the engine exits."""


class Engine:
    def __init__(self, root: Path, events: Events) -> None:
        self.live_settings = LiveSettings(root)
        self.project = Project.open(root, self.live_settings.refresh().settings)
        self._identity = self.project.identity()
        self._index_dir = str(self.project.index_dir)
        self._replaced = False
        self.events = events
        self.conversations = Conversations()
        self.index = Index(self.project, self.live_settings)
        self._parts: dict[type[Any], Part] = {}
        self._building = threading.RLock()

    @property
    def settings(self) -> Settings:
        return self.live_settings.loaded.settings

    def check_in_place(self) -> None:
        """Raises, and makes way for a new engine, if the project or its state is no longer the one we opened."""
        if not self._replaced:
            if self.project.identity() == self._identity and not any_deleted(self._index_dir):
                return
            if not self.project.root.is_dir():
                raise EngineError("no_project", f"{self.project.root} has been moved or deleted.", 410)
            self._replaced = True
            log.warning("The project or its index has been replaced; handing over to a new engine")
            # Without its socket an engine takes no more clients, and exits.
            with contextlib.suppress(OSError):
                withdraw(RunFiles(str(self.project.root)).socket)
        raise EngineError("engine_replaced", "The project or its index has been replaced. Ask again.", 503)

    def part(self, kind: type[P]) -> P:
        if kind not in self._parts:
            with self._building:
                if kind not in self._parts:
                    self._parts[kind] = kind(self)
        return cast(P, self._parts[kind])

    def close(self) -> None:
        for part in reversed(tuple(self._parts.values())):
            try:
                part.close()
            except Exception:
                log.exception("Could not close %s", type(part).__name__)
        self.index.close()
