"""JSON-RPC over lines of text, as MCP's stdio transport uses it."""

import contextlib
import functools
import itertools
import json
import queue
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Protocol

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
MAX_CALLS_AT_ONCE = 16
MAX_CANCELLABLE = 256

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.body: Json = {"code": code, "message": message, **({"data": data} if data else {})}


@dataclass
class Request:
    id: Any
    method: str
    params: Json
    cancelled: bool = False
    replied: bool = False
    done: threading.Event = field(default_factory=threading.Event)


class Handler(Protocol):
    def answer(self, request: Request) -> Json: ...

    def notice(self, method: str) -> None:
        """A notification has come. This must not wait."""

    def undo(self, request: Request) -> None:
        """The client has cancelled this request, and will not read its answer."""


class Connection:
    """A ping is answered at once, tool calls side by side, and other requests in their order."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._writing = threading.Lock()
        self._recent: dict[str, Request] = {}
        self._awaited: dict[str, queue.SimpleQueue[Any]] = {}
        self._numbers = itertools.count()
        self._ended = False

    def serve(self, lines: Iterable[bytes], handler: Handler) -> None:
        """Returns when the input has ended and all of it is answered."""
        self._handler = handler
        with ThreadPoolExecutor(MAX_CALLS_AT_ONCE) as self._calls, ThreadPoolExecutor(1) as self._in_order:
            for line in filter(bytes.strip, lines):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError) as error:
                    self._send(_failure(None, RpcError(PARSE_ERROR, f"That line is not JSON: {error}")))
                    continue
                if isinstance(message, list) and message:
                    self._in_order.submit(self._respond_to_all, list(map(self._take, message)))
                    continue
                taken = self._take(message)
                if not isinstance(taken, Request) or taken.method == "ping":
                    self._respond(taken)
                elif taken.method == "tools/call":
                    self._in_order.submit(functools.partial(self._calls.submit, self._respond, taken))
                else:
                    self._in_order.submit(self._respond, taken)
            self._ended = True
            for waiting in list(self._awaited.values()):
                waiting.put(None)

    def ask(self, method: str, seconds: float) -> Any:
        """The client's result. None if it gives an error, or nothing in time."""
        key = f"ctxdeck-{next(self._numbers)}"
        waiting = self._awaited[key] = queue.SimpleQueue()
        self._send({"jsonrpc": "2.0", "id": key, "method": method})
        try:
            return waiting.get(timeout=0 if self._ended else seconds)
        except queue.Empty:
            return None
        finally:
            del self._awaited[key]

    def notify(self, method: str) -> None:
        self._send({"jsonrpc": "2.0", "method": method})

    def _take(self, message: Any) -> Request | Json | None:
        """A request to answer, or the refusal of a malformed one. Anything else is dealt with here."""
        if not isinstance(message, dict):
            return _failure(None, RpcError(INVALID_REQUEST, "A request is a JSON object."))
        method, params = message.get("method"), message.get("params") or {}
        if "result" in message or "error" in message:
            if waiting := self._awaited.get(str(message.get("id"))):
                waiting.put(message.get("result"))
        elif "id" in message and not (isinstance(method, str) and isinstance(params, dict)):
            refusal = RpcError(INVALID_REQUEST, "A request needs a `method`, and `params` is an object.")
            return _failure(message["id"], refusal)
        elif "id" in message:
            request = self._recent[repr(message["id"])] = Request(message["id"], str(method), params)
            if len(self._recent) > MAX_CANCELLABLE:
                del self._recent[next(iter(self._recent))]
            return request
        elif method == "notifications/cancelled" and isinstance(params, dict):
            # Even if it is answered already: the two messages may have crossed.
            if cancelled := self._recent.pop(repr(params.get("requestId")), None):
                cancelled.cancelled = True
                self._in_order.submit(lambda: self._calls.submit(self._undo, cancelled))
        else:
            self._handler.notice(str(method))
        return None

    def _respond(self, taken: Request | Json | None) -> None:
        self._send(self._reply(taken))

    def _respond_to_all(self, batch: list[Request | Json | None]) -> None:
        self._send(list(filter(None, map(self._reply, batch))))

    def _reply(self, request: Request | Json | None) -> Json | None:
        if not isinstance(request, Request):
            return request
        try:
            result = None if request.cancelled else self._handler.answer(request)
            reply: Json = {"jsonrpc": "2.0", "id": request.id, "result": result}
        except RpcError as error:
            reply = _failure(request.id, error)
        except Exception as error:
            reply = _failure(request.id, RpcError(INTERNAL_ERROR, str(error)))
        request.replied = not request.cancelled
        request.done.set()
        return reply if request.replied else None

    def _send(self, message: Json | list[Json] | None) -> None:
        if message:
            with self._writing, contextlib.suppress(BrokenPipeError):
                self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
                self._output.flush()

    def _undo(self, request: Request) -> None:
        request.done.wait()
        self._handler.undo(request)


def _failure(request_id: Any, error: RpcError) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.body}
