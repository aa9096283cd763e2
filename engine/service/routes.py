"""HTTP and JSON on one connection."""

import contextlib
import functools
import queue
import re
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote

import msgspec

from ctxdeck import __version__
from ctxdeck.engine.api.base import MAX_REQUEST_BYTES
from ctxdeck.engine.client import PASSIVE_HEADER, VERSION_HEADER
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.runtime.engine import Engine, Events
from ctxdeck.engine.service.dispatch import dispatch, explain_failure, find_operation
from ctxdeck.engine.service.registry import describe_operations
from ctxdeck.engine.service.server import Server
from ctxdeck.engine.system.endpoint import Connection, has_hung_up

MAX_UNREAD_EVENTS = 1000
STALL_SECONDS = 60
LISTENER_CHECK_SECONDS = 1.0
ROUTES = "POST /v1/<operation>, GET /v1/operations and GET /v1/events"
_decode_body = msgspec.json.Decoder(dict[str, Any]).decode


class Exchange(BaseHTTPRequestHandler):
    """Constructing it serves the connection until that closes."""

    protocol_version = "HTTP/1.1"
    timeout = STALL_SECONDS

    def __init__(
        self,
        root: str,
        events: Events,
        open_engine: Callable[[], Engine],
        connection: Connection,
        server: Server,
    ) -> None:
        self._root = root
        self._events = events
        self._open_engine = open_engine
        self._server = server
        super().__init__(connection, ("", 0), server)  # type: ignore[arg-type]

    def do_POST(self) -> None:
        with self._server.busy():
            try:
                answer = self._route(self._read_body())
            except Exception as error:
                self._refuse(explain_failure(error, self._root))
            else:
                if answer:
                    self._send(200, answer)
                else:
                    self._stream()

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """For what is not even HTTP."""
        self.close_connection = True
        self._refuse(EngineError("bad_request", f"{(message or 'Not HTTP')[:200]}. Use {ROUTES}.", code))

    def log_message(self, format: str, *args: Any) -> None:
        """Clients that stall or vanish are not worth a line each."""

    def _route(self, body: bytes) -> bytes:
        """Empty for the event stream."""
        if _release(self.headers.get(VERSION_HEADER, "")) > _release(__version__):
            raise EngineError("engine_outdated", f"This engine is the older {__version__}. Stop it.", 409)
        path = unquote(self.path.partition("?")[0])
        if not path.startswith("/v1/"):
            raise EngineError("unknown_route", f"The routes are {ROUTES}.", 404)
        name = path.removeprefix("/v1/")
        if (self.command, name) == ("GET", "events"):
            return b""
        if (self.command, name) == ("GET", "operations"):
            return msgspec.json.encode({"version": __version__, "operations": describe_operations()})
        if self.command != "POST":
            raise EngineError("bad_method", f"{self.command} does not work here. Use {ROUTES}.", 405)
        operation, arguments, engine = find_operation(name), _parse(body), self._open_engine()
        reply = dispatch(engine, operation, arguments, passive=PASSIVE_HEADER in self.headers)
        answer = {"text": reply.text, "data": reply.data}
        if warnings := engine.live_settings.loaded.warnings:
            answer["warnings"] = warnings
        return msgspec.json.encode(answer)

    def _read_body(self) -> bytes:
        # Unless the body is read whole, what follows on the connection cannot be understood.
        closing, self.close_connection = self.close_connection, True
        try:
            if "chunked" in self.headers.get("Transfer-Encoding", "").lower():
                body = bytearray()
                while size := int(self.rfile.readline(100).partition(b";")[0], 16):
                    body += self._read_exactly(size, len(body))
                    self.rfile.readline(2)
                self.rfile.readline(2)
            else:
                body = bytearray(self._read_exactly(int(self.headers.get("Content-Length", 0)), 0))
        except (OSError, ValueError):
            raise EngineError(
                "bad_request", "The request's body did not arrive as its headers said."
            ) from None
        self.close_connection = closing
        return bytes(body)

    def _read_exactly(self, size: int, already: int) -> bytes:
        if already + size > MAX_REQUEST_BYTES:
            raise EngineError("too_large", f"A request may hold at most {MAX_REQUEST_BYTES >> 20} MiB.", 413)
        if size < 0 or len(piece := self.rfile.read(size)) < size:
            raise ValueError(size)
        return piece

    def _refuse(self, failure: EngineError) -> None:
        message = failure.message.encode(errors="replace").decode()
        error = {"code": failure.code, "message": message, "status": failure.status}
        self._send(failure.status, msgspec.json.encode({"error": error}))

    def _send(self, status: int, body: bytes) -> None:
        self.wfile.write(
            self._head(status, f"Content-Type: application/json\r\nContent-Length: {len(body)}") + body
        )

    def _head(self, status: int, headers: str) -> bytes:
        connection = "close" if self.close_connection else "keep-alive"
        opening = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}"
        return f"{opening}\r\nConnection: {connection}\r\n{headers}\r\n\r\n".encode()

    def _stream(self) -> None:
        self.close_connection = True
        frames: queue.SimpleQueue[bytes] = queue.SimpleQueue()

        def hear(frame: bytes) -> None:
            if frames.qsize() <= MAX_UNREAD_EVENTS:
                frames.put(frame)

        with self._events.listening(hear):
            self.wfile.write(self._head(200, "Content-Type: text/event-stream\r\nCache-Control: no-cache"))
            self.wfile.write(b'event: hello\ndata: {"version":"%s"}\n\n' % __version__.encode())
            # A listener that has fallen far behind is cut off, which tells it that it missed something.
            while (
                frames.qsize() < MAX_UNREAD_EVENTS
                and not self._server.stopping.is_set()
                and not has_hung_up(self.connection)
            ):
                with contextlib.suppress(queue.Empty):
                    self.wfile.write(frames.get(timeout=LISTENER_CHECK_SECONDS))


def _parse(body: bytes) -> dict[str, Any]:
    try:
        return _decode_body(body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise EngineError("bad_request", f"The body must be a JSON object: {error}.") from None


@functools.lru_cache(8)
def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
