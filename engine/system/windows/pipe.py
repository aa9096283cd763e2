"""One end of a named pipe, with as much of a socket's interface as the client and `http.server` use."""

import _winapi
import contextlib
import io
import sys
from typing import Any, Self

assert sys.platform == "win32"

_NOT_CONNECTED = 233
_PIECE_BYTES = 1 << 16


class Connection:
    def __init__(self, handle: int, timeout: float | None = None) -> None:
        self._handle = handle
        self._timeout = timeout
        self._pending: _winapi.Overlapped | None = None
        self._is_shut = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def settimeout(self, seconds: float | None) -> None:
        self._timeout = seconds

    def makefile(self, mode: str, buffering: int = -1) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self), _PIECE_BYTES)

    def recv(self, size: int) -> bytes:
        """Empty once the other side has gone."""
        with contextlib.suppress(BrokenPipeError):
            return self._perform(_winapi.ReadFile, min(size, _PIECE_BYTES)).getbuffer() or b""
        return b""

    def sendall(self, data: bytes) -> None:
        if data:
            self._perform(_winapi.WriteFile, data)

    def shutdown(self, how: int) -> None:
        """Safe from any thread. It ends a read that is waiting."""
        self._is_shut = True
        if pending := self._pending:
            pending.cancel()

    def close(self) -> None:
        """What was sent stays readable."""
        handle, self._handle, self._is_shut = self._handle, 0, True
        if handle:
            _winapi.CloseHandle(handle)

    def has_hung_up(self) -> bool:
        try:
            return bool(_winapi.PeekNamedPipe(self._handle)[0])
        except OSError:
            return True

    def _perform(self, call: Any, argument: object) -> _winapi.Overlapped:
        if self._is_shut:
            raise BrokenPipeError("the connection is closed")
        limit = _winapi.INFINITE if self._timeout is None else int(self._timeout * 1000)
        try:
            operation: _winapi.Overlapped = call(self._handle, argument, overlapped=True)[0]
            self._pending = operation
            try:
                _winapi.WaitForMultipleObjects([operation.event], False, 0 if self._is_shut else limit)
            finally:
                self._pending = None
                # Does nothing to one that has finished.
                operation.cancel()
                outcome = operation.GetOverlappedResult(True)[1]
        except OSError as error:
            raise BrokenPipeError(*error.args[:2]) if error.winerror == _NOT_CONNECTED else error from None
        if outcome == _winapi.ERROR_OPERATION_ABORTED:
            raise BrokenPipeError("the connection is closed") if self._is_shut else TimeoutError("timed out")
        return operation


class _Reader(io.RawIOBase):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        received = self._connection.recv(len(buffer))
        buffer[: len(received)] = received
        return len(received)
