"""The engine's client. Standard library only, and little of it: hooks and searches pay for each import."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import time

from ctxdeck import __version__
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.locations import RunFiles, project_root
from ctxdeck.engine.system.endpoint import Connection, connect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from io import BufferedReader
    from typing import Any

__all__ = ["Answer", "Client", "EngineError", "EventStream"]

VERSION_HEADER = "Ctxdeck-Version"
PASSIVE_HEADER = "Ctxdeck-Passive"
START_SECONDS = 20.0
STOP_SECONDS = 10.0
POLL_SECONDS = 0.01
ATTEMPTS = 3


class Answer:
    def __init__(self, body: dict[str, Any]) -> None:
        self.text: str = body["text"]
        self.data: Any = body["data"]
        self.warnings: list[str] = body.get("warnings", [])


class EventStream:
    """Yields `(kind, data)` until the engine goes away. `close` may be called from another thread."""

    def __init__(self, connection: Connection, reader: BufferedReader) -> None:
        self._connection = connection
        self._reader = reader

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        kind = ""
        with self._connection, self._reader, contextlib.suppress(OSError):
            for line in self._reader:
                if line.startswith(b"event: "):
                    kind = line[7:].strip().decode()
                elif line.startswith(b"data: ") and line.endswith(b"\n"):
                    yield kind, json.loads(line[6:])

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)


class Client:
    """Calls one worktree's engine, starting it if need be. Safe to share between threads.

    A `passive` client never causes a first build of the index.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] | None = None,
        *,
        passive: bool = False,
        timeout: float | None = 120.0,
    ) -> None:
        self.root = project_root(project)
        self.files = RunFiles(self.root)
        self.passive = passive
        self.timeout = timeout

    def call(self, operation: str, params: Mapping[str, Any] | None = None, /, **more: Any) -> Answer:
        body = json.dumps({**(params or {}), **more}, ensure_ascii=False).encode(errors="replace")
        name = "".join(
            chr(b) if 32 < b < 127 and b not in b"%?#/" else f"%{b:02x}" for b in os.fsencode(operation)
        )
        return Answer(self._exchange("POST", name, body))

    def operations(self) -> list[dict[str, Any]]:
        listed: list[dict[str, Any]] = self._exchange("GET", "operations", b"")["operations"]
        return listed

    def events(self) -> EventStream:
        """Subscribes before returning, so no later event is missed. An open stream keeps the engine alive."""
        connection, reader, _ = self._open("GET", "events", b"")
        connection.settimeout(None)
        return EventStream(connection, reader)

    def start(self) -> bool:
        """Start the engine without waiting for it. False if one is already there."""
        from ctxdeck.engine.launch import spawn_engine

        return spawn_engine(self.root, self.files, passive=self.passive)

    def is_running(self) -> bool:
        from ctxdeck.engine.system.locks import is_locked

        return is_locked(self.files.lock)

    def stop(self) -> bool:
        """Stop the engine and wait until it has gone, killing it if it is frozen. False if none ran."""
        from ctxdeck.engine.launch import owner_pid
        from ctxdeck.engine.system.processes import stop

        deadline = time.monotonic() + START_SECONDS
        while (pid := owner_pid(self.files)) is None:
            if not self.is_running() or time.monotonic() > deadline:
                return False
            time.sleep(POLL_SECONDS)
        for force in (False, True):
            stop(pid, force=force)
            deadline = time.monotonic() + STOP_SECONDS
            while time.monotonic() < deadline:
                if owner_pid(self.files) != pid:
                    return True
                time.sleep(POLL_SECONDS)
        raise EngineError("engine_stuck", f"The engine (pid {pid}) does not stop, even when killed.", 500)

    def _exchange(self, method: str, route: str, body: bytes) -> Any:
        connection, reader, length = self._open(method, route, body)
        with connection, reader:
            try:
                return json.loads(reader.read(length))
            except (OSError, ValueError) as error:
                raise self._lost(error) from None

    def _open(self, method: str, route: str, body: bytes) -> tuple[Connection, BufferedReader, int]:
        """Send a request and read its headers, replacing an engine that has died or is out of date."""
        # HTTP/1.0 makes the server close the connection after the body and never chunk it.
        head = f"{method} /v1/{route} HTTP/1.0\r\nContent-Length: {len(body)}\r\n"
        head += f"{VERSION_HEADER}: {__version__}\r\n" + (f"{PASSIVE_HEADER}: 1\r\n" if self.passive else "")
        for _ in range(ATTEMPTS):
            with contextlib.ExitStack() as cleanup:
                connection = cleanup.enter_context(self._connect())
                reader = cleanup.enter_context(connection.makefile("rb"))
                try:
                    # The engine refuses an oversized body without reading it, and its answer says so.
                    with contextlib.suppress(ConnectionError):
                        connection.sendall(f"{head}\r\n".encode() + body)
                    status, length = _read_head(reader)
                    if status == 200:
                        cleanup.pop_all()
                        return connection, reader, length
                    refusal = json.loads(reader.read(length))["error"]
                except TimeoutError as error:
                    raise self._lost(error) from None
                except (OSError, ValueError) as error:
                    failure = self._lost(error)
                    continue
            failure = EngineError(refusal["code"], refusal["message"], refusal.get("status", 500))
            if failure.code == "engine_outdated":
                self.stop()
            elif failure.code != "engine_replaced":
                break
        raise failure

    def _connect(self) -> Connection:
        deadline = time.monotonic() + min(START_SECONDS, self.timeout or START_SECONDS)
        while True:
            try:
                return connect(self.files.socket, self.timeout)
            except OSError as error:
                if time.monotonic() > deadline:
                    raise self._lost(error) from None
                if not self.start():
                    time.sleep(POLL_SECONDS)

    def _lost(self, error: Exception) -> EngineError:
        if isinstance(error, TimeoutError):
            message = f"The engine did not answer within {self.timeout:g} s. `ctxdeck stop` ends a stuck one."
            return EngineError("timeout", message, 504)
        return EngineError(
            "engine_unavailable", f"The engine does not answer ({error}). See {self.files.log}.", 503
        )


def _read_head(reader: BufferedReader) -> tuple[int, int]:
    """The status, and the length of the body: -1 if it runs until the connection closes."""
    status = reader.readline().split()
    if len(status) < 2:
        raise ConnectionResetError("it closed the connection")
    length = -1
    while header := reader.readline().strip():
        if header.startswith(b"Content-Length:"):
            length = int(header.partition(b":")[2])
    return int(status[1]), length
