"""Starting engines and parsers by forking a process that has already done their imports.

Imports are nine tenths of a start, and the tests make hundreds. What is forked is still a process of its own,
running the same module with the same arguments, environment and descriptors. But it is no child of whoever asked
for it, and it has the server's command line and hash seed: the `cold_starts` fixture is for tests that mind.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import time
import traceback

import psutil

from ctxdeck.engine import launch
from ctxdeck.engine.system import processes, workers

ENGINE, PARSER = "ctxdeck.engine.service", "ctxdeck.engine.index.parse_worker"
IMPORTED = ("index.analysis", "service.process", "runtime.graph", "runtime.status", "service.routes")
GRAMMARS = ("python", "typescript")
MAX_REQUEST_BYTES = 1 << 20
MAX_DESCRIPTORS = 16


class Forked:
    """As much of `Popen` as the engine uses."""

    def __init__(self, pid):
        self._process = None
        with contextlib.suppress(psutil.NoSuchProcess):
            self._process = psutil.Process(pid)

    def kill(self):
        with contextlib.suppress(psutil.NoSuchProcess):
            if self._process:
                self._process.kill()

    def wait(self):
        while self._process and self._process.is_running():
            time.sleep(0.002)


class Forker:
    """Stands in for `start_detached` and `start_worker`, in the tests' process and in the engines that it forks."""

    def __init__(self, requests):
        self._requests = requests
        self._interpreter = _interpreter_settings(os.environ)

    def start_detached(self, command, env, log, handles):
        if not self._can_fork(ENGINE, command, env):
            return processes.start_detached(command, env, log, handles)
        with open(os.devnull) as nothing, open(log, "ab") as output:
            standard = {0: nothing.fileno(), 1: output.fileno(), 2: output.fileno()}
            self._fork(command, env, standard | {handle: handle for handle in handles})
        return None

    def start_worker(self, command, env):
        if not self._can_fork(PARSER, command, env):
            return processes.start_worker(command, env)
        ours, theirs = socket.socketpair()
        with theirs, open(os.devnull, "w") as nothing:
            return Forked(self._fork(command, env, {0: theirs.fileno(), 1: nothing.fileno(), 2: 2})), ours

    def _can_fork(self, module, command, env):
        start = processes.module_command(module)
        return command[: len(start)] == start and _interpreter_settings(env) == self._interpreter

    def _fork(self, command, env, descriptors):
        """`descriptors` maps each number in the new process to one in this. Returns the pid."""
        requests = self._requests.fileno()
        descriptors = descriptors | {requests: requests}
        arguments = command[command.index("-m") + 1 :]
        request = json.dumps([arguments, dict(env), list(descriptors)]).encode()
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self._requests, [request], [theirs.fileno(), *descriptors.values()])
            return int(ours.recv(32))


@contextlib.contextmanager
def forked_starts():
    from pytest import MonkeyPatch  # Not at the top: the server runs this file.

    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=theirs,
            cwd="/",
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
    with server, ours, MonkeyPatch.context() as patch:
        forker = Forker(ours)
        patch.setattr(launch, "start_detached", forker.start_detached)
        patch.setattr(workers, "start_worker", forker.start_worker)
        try:
            yield
        finally:
            server.kill()


def _interpreter_settings(env):
    """Python reads these only as it starts."""
    return {name: value for name, value in env.items() if name.startswith(("PYTHON", "LC_", "LANG"))}


def _serve():
    requests = socket.socket(fileno=0)
    # A run whose tests start nothing pays for no imports.
    if not requests.recv(1, socket.MSG_PEEK):
        return
    _preload()
    # The kernel then removes a child that ends.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, MAX_REQUEST_BYTES, MAX_DESCRIPTORS)
        if not request:
            return
        reply, *inherited = descriptors
        if not (pid := os.fork()):
            try:
                requests.detach()
                os.close(reply)
                _become(*json.loads(request), inherited)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        for descriptor in inherited:
            os.close(descriptor)
        with socket.socket(fileno=reply) as asker, contextlib.suppress(ConnectionError):
            asker.send(b"%d" % pid)


def _preload():
    from ctxdeck.engine.syntax.grammar import grammar_of

    for module in IMPORTED:
        importlib.import_module(f"ctxdeck.engine.{module}")
    for language in GRAMMARS:
        grammar_of(language)
    gc.freeze()


def _become(arguments, env, numbers, inherited):
    import fcntl

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    # First out of the way, since one may lie on the number that another is to have.
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, max(numbers) + 1) for descriptor in inherited]
    for descriptor in inherited:
        os.close(descriptor)
    for descriptor, number in zip(moved, numbers, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    workers.start_worker = Forker(socket.socket(fileno=numbers[-1])).start_worker
    sys.argv = arguments
    runpy.run_module(arguments[0], run_name="__main__")


if __name__ == "__main__":
    _serve()
