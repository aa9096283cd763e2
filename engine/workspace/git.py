"""Running git, on a repository that we do not trust."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from ctxdeck.engine.errors import EngineError

GIT_SECONDS = 120
# An engine started from a git hook inherits these, and they would point git at another repository.
_REDIRECTS = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
}


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", accept: tuple[int, ...] = (0,), index_file: str = ""
) -> bytes:
    """Git's output. Put `--` or `--end-of-options` before any argument that a caller supplied."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
    environment.update(GIT_OPTIONAL_LOCKS="0", GIT_TERMINAL_PROMPT="0", LC_ALL="C")
    if index_file:
        environment["GIT_INDEX_FILE"] = os.path.abspath(index_file)
    # core.fsmonitor names a program, which a repository's own configuration must not get to run.
    command = [
        "git",
        "-C",
        str(folder),
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.longpaths=true",
        *arguments,
    ]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=GIT_SECONDS)
    except FileNotFoundError:
        raise EngineError("no_git", "ctxdeck needs git on the PATH to list files. Install it.", 500) from None
    except subprocess.TimeoutExpired:
        raise EngineError("git_failed", f"git took over {GIT_SECONDS} s in {folder}.", 500) from None
    if done.returncode not in accept:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise EngineError("git_failed", f"git failed in {folder}: {complaint}", 500)
    return done.stdout


def split_paths(output: bytes) -> list[str]:
    """The fields of git's `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
