"""Paths from the project's root, which is ''."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from ctxdeck.engine.index.records import Role
from ctxdeck.engine.index.roles import role_of


@lru_cache(maxsize=4096)
def within(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def stem_of(path: str) -> str:
    """A path without its suffixes."""
    folder, slash, name = path.rpartition("/")
    return folder + slash + name.partition(".")[0]


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself first, and the root last."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""


def shared_depth(one: str, other: str) -> int:
    """How many folders two paths have in common."""
    depth = 0
    for mine, theirs in zip(one.split("/")[:-1], other.split("/")[:-1], strict=False):
        if mine != theirs:
            break
        depth += 1
    return depth


@lru_cache(maxsize=4096)
def is_test(path: str) -> bool:
    return role_of(path, "") == Role.TEST
