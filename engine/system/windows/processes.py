"""Processes on Windows, which has no signals between them: a server is asked to stop through a named event."""

import _winapi
import contextlib
import ctypes
import functools
import msvcrt
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID
from typing import Any

from ctxdeck.engine.system.windows import api, security

assert sys.platform == "win32"

LOWEST_NICENESS = 10
_SET_EVENT = 2
_ALL_PROCESSES = 2

_create_event = api.function("kernel32", "CreateEventW", HANDLE, LPVOID, BOOL, BOOL, LPCWSTR)
_open_event = api.function("kernel32", "OpenEventW", HANDLE, DWORD, BOOL, LPCWSTR)
_set_event = api.function("kernel32", "SetEvent", BOOL, HANDLE)
_set_priority = api.function("kernel32", "SetPriorityClass", BOOL, HANDLE, DWORD)
_snapshot = api.function("kernel32", "CreateToolhelp32Snapshot", HANDLE, DWORD, DWORD)
_first_process = api.function("kernel32", "Process32FirstW", BOOL, HANDLE, LPVOID)
_next_process = api.function("kernel32", "Process32NextW", BOOL, HANDLE, LPVOID)


class _ProcessEntry(ctypes.Structure):
    _fields_ = (
        *((name, DWORD) for name in ("size", "usage", "pid")),
        ("heap", LPVOID),
        *((name, DWORD) for name in ("module", "threads", "parent", "priority", "flags")),
        ("program", ctypes.c_wchar * 260),
    )


def start_detached(command: list[str], env: Mapping[str, str], log: str, handles: Sequence[int]) -> None:
    # Shared, so that the log can be rotated.
    appending = api.open_handle(log, api.APPEND, api.SHARE_ALL, api.OPEN_ALWAYS)
    # A hidden console rather than none, or each git would open a window.
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with open(msvcrt.open_osfhandle(appending, os.O_NOINHERIT), "wb") as output:
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": output,
            "stderr": output,
            "cwd": os.environ.get("SYSTEMROOT", "\\"),
        }
        try:
            _start(command, env, handles, flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, **options)
        except PermissionError:
            # The agent's job lets nothing leave. The engine ends with it, and the next client starts another.
            _start(command, env, handles, flags, **options)


def become_server(stopping: threading.Event) -> None:
    asked = _create_event(security.owner_only(), True, False, _stop_event(os.getpid()))

    def wait() -> None:
        _winapi.WaitForSingleObject(asked, _winapi.INFINITE)
        stopping.set()

    threading.Thread(target=wait, name="stop", daemon=True).start()
    for ending in (signal.SIGINT, signal.SIGBREAK):
        signal.signal(ending, lambda *_: _set_event(asked))


def stop(pid: int, *, force: bool) -> None:
    with contextlib.suppress(OSError):
        if force:
            os.kill(pid, signal.SIGTERM)
        else:
            asked = _open_event(_SET_EVENT, False, _stop_event(pid))
            _set_event(asked)
            api.close_handle(asked)


def is_running(pid: int) -> bool:
    """`os.kill(pid, 0)` would send Ctrl-C."""
    return not _ends_within(pid, 0)


@functools.cache
def caller_pid() -> int:
    """Past `ctxdeck.exe` and a virtual environment's `python.exe`, each of which only starts the next."""
    processes, entry = {}, _ProcessEntry(size=ctypes.sizeof(_ProcessEntry))
    snapshot = _snapshot(_ALL_PROCESSES, 0)
    # The list ends with an error.
    with contextlib.suppress(OSError):
        _first_process(snapshot, ctypes.byref(entry))
        while True:
            processes[entry.pid] = (entry.parent, entry.program.lower())
            _next_process(snapshot, ctypes.byref(entry))
    api.close_handle(snapshot)
    pid: int = processes.get(os.getpid(), (0, ""))[0]
    for launcher in ("python.exe" if sys.prefix != sys.base_prefix else "", "ctxdeck.exe"):
        if pid in processes and processes[pid][1] == launcher:
            pid = processes[pid][0]
    return pid


def start_worker(command: list[str], env: Mapping[str, str]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        # The pair is made over loopback, and not every Python checks who has connected.
        if ours.getpeername() != theirs.getsockname():
            ours.close()
            raise ConnectionError("another program connected in the worker's place")
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        worker = _start(command, env, [], flags, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert worker.stdin
        with worker.stdin:
            worker.stdin.write(b"%d %s" % (os.getpid(), theirs.share(worker.pid)))
    return worker, ours


def become_worker(niceness: int) -> socket.socket:
    # A crash must end the process, not wait behind a dialog.
    msvcrt.SetErrorMode(msvcrt.SEM_FAILCRITICALERRORS | msvcrt.SEM_NOGPFAULTERRORBOX)
    if niceness:
        lowest = niceness > LOWEST_NICENESS
        priority = subprocess.IDLE_PRIORITY_CLASS if lowest else subprocess.BELOW_NORMAL_PRIORITY_CLASS
        _set_priority(_winapi.GetCurrentProcess(), priority)

    engine, _, channel = sys.stdin.buffer.read().partition(b" ")

    def exit_with_engine() -> None:
        _ends_within(int(engine), _winapi.INFINITE)
        os._exit(0)

    threading.Thread(target=exit_with_engine, daemon=True).start()
    return socket.fromshare(channel)


def _start(
    command: list[str], env: Mapping[str, str], handles: Sequence[int], flags: int, **options: Any
) -> subprocess.Popen[bytes]:
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    # A virtual environment's python.exe only starts the real one. As `multiprocessing` does, we go round it.
    real = getattr(sys, "_base_executable", sys.executable)
    more = {"PYTHONUTF8": "1", "NODEFAULTCURRENTDIRECTORYINEXEPATH": "1"}
    if real != sys.executable:
        more["__PYVENV_LAUNCHER__"] = sys.executable
    return subprocess.Popen(
        [real, *command[1:]],
        env={**env, **more},
        creationflags=flags,
        startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(handles)}),
        **options,
    )


def _stop_event(pid: int) -> str:
    return f"Global\\ctxdeck-stop-{pid}"


def _ends_within(pid: int, milliseconds: int) -> bool:
    try:
        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except OSError:
        return True
    try:
        return _winapi.WaitForSingleObject(process, milliseconds) != _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(process)
