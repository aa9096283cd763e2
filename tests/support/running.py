"""Running the product as its users do, and cleaning up after it."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ctxdeck.engine.system.locks import is_locked

CTXDECK = str(Path(sys.executable).with_name("ctxdeck"))
# Downloaded models outlive a test run, in a folder that git ignores.
MODELS = Path(__file__).resolve().parents[2] / ".cache" / "models"


def ctxdeck(*arguments, cwd=None, input=None, env=None):
    """Run the installed command."""
    return subprocess.run(
        [CTXDECK, *map(os.fspath, arguments)],
        cwd=cwd,
        input=input or "",
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=150,
    )


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(pid).kill()
    wait_until(lambda: has_ended(pid))


def kill_engines(home):
    """End the engines that own a lock under this home, and no others."""
    for lock in Path(home).glob("run/*.lock"):
        for _ in range(500):
            if not is_locked(lock):
                break
            if (pid := lock.read_text().strip()).isdigit():
                kill(int(pid))
            time.sleep(0.01)


@contextlib.contextmanager
def scratch_environment(patch, folder):
    """A home of its own for ctxdeck, git and the agents, with no embedding model. Yields `$CTXDECK_HOME`."""
    home = folder / "state"
    (folder / "user").mkdir()
    for name in list(os.environ):
        if name.startswith(("CTXDECK_", "GIT_", "XDG_", "CLAUDE", "CODEX_", "PI_")) or name in (
            "NO_COLOR",
            "EDITOR",
            "VISUAL",
        ):
            patch.delenv(name)
    for name, below in (("HOME", ""), ("USERPROFILE", ""), ("APPDATA", "AppData/Roaming")):
        patch.setenv(name, str(folder / "user" / below))
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    patch.setenv("CTXDECK_HOME", str(home))
    patch.setenv("CTXDECK_EMBED_BACKEND", "none")
    try:
        yield home
    finally:
        kill_engines(home)
