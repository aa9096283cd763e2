"""JSON-RPC over lines of text, as MCP's stdio transport uses it."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
MAX_CALLS_AT_ONCE = 16

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.body: Json = {"code": code, "message": message, **({"data": data} if data else {})}


class Connection:
    def __init__(self, handle: Callable[[str, Json], Json], output: BinaryIO) -> None:
        self._handle = handle
        self._output = output
        self._writing = threading.Lock()

    def serve(self, lines: Iterable[bytes]) -> None:
        """Returns when the input has ended and all of it is answered. Tool calls run side by side."""
        with ThreadPoolExecutor(MAX_CALLS_AT_ONCE) as threads:
            for line in filter(bytes.strip, lines):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError) as error:
                    self._send(_failure(None, RpcError(PARSE_ERROR, f"That line is not JSON: {error}")))
                    continue
                if isinstance(message, dict) and message.get("method") == "tools/call":
                    threads.submit(self._respond, message)
                else:
                    self._respond(message)

    def _respond(self, message: Any) -> None:
        if isinstance(message, list) and message:
            self._send([reply for part in message if (reply := self._reply(part))])
        else:
            self._send(self._reply(message))

    def _reply(self, message: Any) -> Json | None:
        if not isinstance(message, dict):
            return _failure(None, RpcError(INVALID_REQUEST, "A request is a JSON object."))
        if "id" not in message or "result" in message or "error" in message:
            return None
        method, params = message.get("method"), message.get("params") or {}
        try:
            if not isinstance(method, str) or not isinstance(params, dict):
                raise RpcError(INVALID_REQUEST, "A request needs a `method`, and `params` is an object.")
            return {"jsonrpc": "2.0", "id": message["id"], "result": self._handle(method, params)}
        except RpcError as error:
            return _failure(message["id"], error)
        except Exception as error:
            return _failure(message["id"], RpcError(INTERNAL_ERROR, str(error)))

    def _send(self, reply: Json | list[Json] | None) -> None:
        if reply:
            with self._writing, contextlib.suppress(BrokenPipeError):
                self._output.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
                self._output.flush()


def _failure(request_id: Any, error: RpcError) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": error.body}
