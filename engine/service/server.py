"""HTTP and JSON over the Unix socket."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aiohttp import web

from ctxdeck import __version__
from ctxdeck.engine.api.base import MAX_REQUEST_BYTES
from ctxdeck.engine.client import PASSIVE_HEADER, VERSION_HEADER
from ctxdeck.engine.errors import EngineError
from ctxdeck.engine.service.dispatch import dispatch, explain_failure, find_operation
from ctxdeck.engine.service.engine import Engine
from ctxdeck.engine.service.events import Events
from ctxdeck.engine.service.registry import Operation
from ctxdeck.engine.service.schemas import describe_operations

MAX_CALLS_AT_ONCE = 64
MAX_UNREAD_EVENTS = 1000
BODY_SECONDS = 30
ROUTES = "POST /v1/<operation>, GET /v1/operations and GET /v1/events"


class Server:
    """Operations run on threads, so that a slow one holds up nobody else."""

    def __init__(self, root: str, events: Events, open_engine: Callable[[], Engine]) -> None:
        self._root = root
        self._events = events
        self._open_engine = open_engine
        self._threads = ThreadPoolExecutor(MAX_CALLS_AT_ONCE, thread_name_prefix="call")
        self._streams: set[asyncio.Queue[bytes]] = set()
        self._active = 0
        self._last_used = time.monotonic()

    def idle_seconds(self) -> float:
        return 0.0 if self._active else time.monotonic() - self._last_used

    def end_streams(self) -> None:
        for stream in self._streams:
            stream.put_nowait(b"")

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self._active += 1
        try:
            return await self._route(request)
        except Exception as error:
            failure = explain_failure(error, self._root)
            message = failure.message.encode(errors="replace").decode()
            body = {"error": {"code": failure.code, "message": message, "status": failure.status}}
            return _json(msgspec.json.encode(body), failure.status)
        finally:
            self._active -= 1
            self._last_used = time.monotonic()

    async def _route(self, request: web.BaseRequest) -> web.StreamResponse:
        if _release(request.headers.get(VERSION_HEADER, "")) > _release(__version__):
            raise EngineError("engine_outdated", f"This engine is the older {__version__}. Stop it.", 409)
        if not request.path.startswith("/v1/"):
            raise EngineError("unknown_route", f"The routes are {ROUTES}.", 404)
        name = request.path.removeprefix("/v1/")
        if request.method == "GET" and name == "events":
            return await self._stream(request)
        if request.method == "GET" and name == "operations":
            return _json(msgspec.json.encode({"version": __version__, "operations": describe_operations()}))
        if request.method != "POST":
            raise EngineError("bad_method", f"{request.method} does not work here. Use {ROUTES}.", 405)
        operation = find_operation(name)
        body = _parse(await _read_body(request))
        passive = PASSIVE_HEADER in request.headers
        return _json(await asyncio.wrap_future(self._threads.submit(self._call, operation, body, passive)))

    def _call(self, operation: Operation, body: dict[str, Any], passive: bool) -> bytes:
        engine = self._open_engine()
        reply = dispatch(engine, operation, body, passive=passive)
        answer = {"text": reply.text, "data": reply.data}
        if warnings := engine.live_settings.loaded.warnings:
            answer["warnings"] = warnings
        return msgspec.json.encode(answer)

    async def _stream(self, request: web.BaseRequest) -> web.StreamResponse:
        loop = asyncio.get_running_loop()
        frames: asyncio.Queue[bytes] = asyncio.Queue()

        def queue(frame: bytes) -> None:
            if frames.qsize() < MAX_UNREAD_EVENTS:
                frames.put_nowait(frame)
            elif request.transport:
                # It has stopped reading. Cutting it off tells it that it missed something.
                request.transport.abort()

        def hear(frame: bytes) -> None:
            with contextlib.suppress(RuntimeError):
                loop.call_soon_threadsafe(queue, frame)

        response = web.StreamResponse(
            headers={"Content-Type": "text/event-stream", "Cache-Control": "no-cache"}
        )
        self._streams.add(frames)
        try:
            with self._events.listening(hear), contextlib.suppress(ConnectionError):
                await response.prepare(request)
                await response.write(b'event: hello\ndata: {"version":"%s"}\n\n' % __version__.encode())
                while frame := await frames.get():
                    await response.write(frame)
        finally:
            self._streams.discard(frames)
        return response


async def _read_body(request: web.BaseRequest) -> bytes:
    too_large = EngineError("too_large", f"A request may hold at most {MAX_REQUEST_BYTES >> 20} MiB.", 413)
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        raise too_large
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while piece := await request.content.readany():
                body += piece
                if len(body) > MAX_REQUEST_BYTES:
                    raise too_large
    except (TimeoutError, ConnectionError, web.RequestPayloadError):
        raise EngineError("bad_request", "The request's body did not arrive whole.", 408) from None
    return bytes(body)


def _parse(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf").strip() or b"{}", type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise EngineError("bad_request", f"The body must be a JSON object: {error}.") from None


def _json(body: bytes, status: int = 200) -> web.Response:
    return web.Response(body=body, status=status, content_type="application/json")


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
