"""The Windows side of `engine/system`."""

import contextlib
import ctypes
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ctxdeck.engine.system import endpoint, files, locks, processes
from ctxdeck.engine.system.windows import security
from ctxdeck.engine.workspace.guard import is_unsafe_folder
from tests.support.running import wait_until


@pytest.fixture
def listening(tmp_path):
    path = str(tmp_path / "engine.sock")
    with contextlib.closing(endpoint.Listener.bind(path)) as listener:
        yield path, listener


def admitted(handle):
    """The users and groups in a kernel object's access list."""
    advapi, descriptor, text = (
        ctypes.WinDLL("advapi32"),
        ctypes.create_string_buffer(4096),
        ctypes.c_wchar_p(),
    )
    assert advapi.GetKernelObjectSecurity(
        ctypes.c_void_p(handle), 4, descriptor, 4096, ctypes.byref(ctypes.c_ulong())
    )
    assert advapi.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        descriptor, 1, 4, ctypes.byref(text), None
    )
    return [entry.rpartition(";")[2] for entry in text.value.split(")")[:-1]]


def test_the_pipe_admits_its_owner_alone(listening):
    assert admitted(listening[1].handles[1]) == [security._user()]


def test_a_name_that_a_dead_engine_left_behind_is_not_used(listening, tmp_path):
    left = tmp_path / "left.sock"
    left.write_text(endpoint.address(listening[0]))
    with pytest.raises(ConnectionRefusedError):
        endpoint.connect(str(left), 1)


def test_a_request_outlives_a_client_that_could_not_wait(listening):
    path, listener = listening
    with endpoint.connect(path, 5) as client:
        client.sendall(b"event" * 50_000)
    with listener.accept() as connection:
        assert connection.makefile("rb").read() == b"event" * 50_000
        assert endpoint.has_hung_up(connection)


def test_a_read_ends_at_its_time_limit_or_when_another_thread_says(listening):
    with endpoint.connect(listening[0], 0.05) as client:
        with pytest.raises(TimeoutError):
            client.recv(1)
        client.settimeout(None)
        threading.Timer(0.05, client.shutdown, [2]).start()
        assert client.recv(1) == b""


def test_a_lock_ends_with_its_process_and_asking_about_a_process_leaves_it_alone(tmp_path):
    path = tmp_path / "lock"
    hold = "import sys, time, ctxdeck.engine.system.locks as l\nwith l.locked(sys.argv[1]): time.sleep(99)"
    holder, channel = processes.start_worker([sys.executable, "-c", hold, str(path)], os.environ)
    with channel:
        wait_until(lambda: locks.is_locked(path))
        assert locks.try_lock(path) is None
        assert processes.is_running(holder.pid)
        assert holder.poll() is None
        processes.stop(holder.pid, force=True)
        holder.wait()
    assert not processes.is_running(holder.pid)
    assert not locks.is_locked(path)


def test_a_file_that_we_are_reading_can_be_deleted_and_one_in_use_is_waited_for(tmp_path):
    for name in ("a", "b", "c"):
        (tmp_path / name).write_text(name)
    with open(files.open_to_read(str(tmp_path / "a")), "rb"):
        (tmp_path / "a").unlink()
    with open(tmp_path / "b") as scanner:
        threading.Timer(0.2, scanner.close).start()
        files.replace(tmp_path / "c", tmp_path / "b")
    assert (tmp_path / "b").read_text() == "c"


def test_drives_homes_and_system_folders_are_not_projects(tmp_path):
    folders = ["C:\\", "C:\\Users\\other", os.environ["SYSTEMROOT"], os.environ["PROGRAMFILES"]]
    assert all(is_unsafe_folder(Path(folder)) for folder in folders)
    assert not is_unsafe_folder(tmp_path)


def test_the_caller_is_found_past_the_launcher():
    script = "from ctxdeck.engine.system.processes import caller_pid; print(caller_pid())"
    assert (
        int(subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL)) == os.getpid()
    )
