"""The life of an engine process: from taking over the worktree until it idles or is stopped."""

import contextlib
import functools
import gc
import logging
import os
import sys
import threading
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ctxdeck.engine.api.settings import Settings
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import RunFiles, enclosing_worktree
from ctxdeck.engine.runtime.engine import Engine, Events
from ctxdeck.engine.service.server import Server
from ctxdeck.engine.system.endpoint import Listener, withdraw
from ctxdeck.engine.system.locks import FileLock
from ctxdeck.engine.system.memory import Heap
from ctxdeck.engine.system.processes import become_server
from ctxdeck.engine.workspace.stamps import stamp_of

log = logging.getLogger(__name__)

MAX_LOG_BYTES = 1_000_000
CHECK_SECONDS = 1.0
SHUTDOWN_SECONDS = 2.0


class EngineProcess:
    def __init__(self, root: str, lock: FileLock, listener: Listener, *, passive: bool) -> None:
        self._root = root
        self._lock = lock
        self._listener = listener
        self._passive = passive
        self._files = RunFiles(root)
        self._socket_inode = stamp_of(self._files.socket)[3]
        self._worktree = enclosing_worktree(root)
        self._events = Events()
        self._engine: Engine | None = None
        self._opening = threading.Lock()

    def run(self) -> None:
        stopping = threading.Event()
        become_server(stopping)
        _start_log(self._files.log)
        with contextlib.suppress(OSError):
            self._lock.write(f"{os.getpid()}\n".encode())
        # A search gives up the interpreter often, and would wait 5 ms behind the indexer each time.
        sys.setswitchinterval(0.0005)
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        try:
            self._open_engine()
        except Exception as error:
            # Each request tries again, and reports the failure.
            log.warning("Cannot open %s yet: %s", self._root, error)
        try:
            self._serve(stopping)
        finally:
            if self._engine:
                self._engine.close()

    def _open_engine(self) -> Engine:
        with self._opening:
            if self._engine is None:
                engine = Engine(Path(self._root), self._events)
                engine.index.start(build=not self._passive)
                # Imported only now, so that the workers are already parsing meanwhile.
                from ctxdeck.engine.runtime.status import StatusFeed

                engine.part(StatusFeed)
                for listener in engine.index.on_change:
                    listener()
                self._engine = engine
            return self._engine

    def _serve(self, stopping: threading.Event) -> None:
        from ctxdeck.engine.service.routes import Exchange

        gc.freeze()
        server = Server(
            self._listener, functools.partial(Exchange, self._root, self._events, self._open_engine)
        )
        heap = Heap()
        while not stopping.wait(CHECK_SECONDS) and not self._is_done(server.idle_seconds()):
            heap.trim_if_due()
        if self._is_reachable():
            with contextlib.suppress(OSError):
                withdraw(self._files.socket)
        server.stopping.set()
        self._events.publish("stopping")
        server.finish(SHUTDOWN_SECONDS)

    def _is_done(self, idle_seconds: float) -> bool:
        if self._engine:
            with contextlib.suppress(EngineError):
                self._engine.check_in_place()
        if not os.path.isdir(self._root) or not self._is_reachable():
            log.warning("The project folder or the socket has gone; exiting")
            return True
        if enclosing_worktree(self._root) != self._worktree:
            log.warning("The folder has entered or left git; exiting, so that a new engine takes it as it is")
            return True
        limit = (self._engine.settings if self._engine else Settings()).engine.idle_seconds
        return 0 < limit <= idle_seconds and not (self._engine and self._engine.index.busy)

    def _is_reachable(self) -> bool:
        return stamp_of(self._files.socket)[3] == self._socket_inode


def _start_log(path: str) -> None:
    handler = RotatingFileHandler(
        path, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace", delay=True
    )
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s", handlers=[handler])
    logging.raiseExceptions = False


def serve_and_exit(root: str, lock: FileLock, listener: Listener, *, passive: bool) -> None:
    EngineProcess(root, lock, listener, passive=passive).run()
    # Everything is committed, and a call that is still running must not keep the lock.
    os._exit(0)
