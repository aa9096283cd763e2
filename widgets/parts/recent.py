"""Short lists that the UI keeps for each project, beside the user's other state."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ctxdeck.engine.client import Client

T = TypeVar("T")


class RecentList(Generic[T]):
    """Its methods touch the disk, so call them off the UI thread. Losing a list is never an error."""

    def __init__(self, client: Client, folder: str, kind: type[list[T]], limit: int) -> None:
        self._file = Path(client.files.folder).parent / folder / f"{Path(client.files.lock).stem}.json"
        self._kind = kind
        self._limit = limit

    def read(self) -> list[T]:
        """Newest first."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=self._kind)
        except (OSError, ValueError):
            return []

    def mark(self, entries: Sequence[T], *, keep: bool = True) -> None:
        """Put them first, or take them out."""
        kept = [*(entries if keep else ()), *filterfalse(set(entries).__contains__, self.read())]
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as draft:
                draft.write(msgspec.json.encode(kept[: self._limit]))
            os.replace(draft.name, self._file)


class SavedSearch(msgspec.Struct, frozen=True):
    mode: str
    text: str


def past_searches(client: Client) -> RecentList[SavedSearch]:
    return RecentList(client, "history", list[SavedSearch], 200)


def seen_hunks(client: Client) -> RecentList[str]:
    """Only their hashes are kept, and no operation can add one."""
    return RecentList(client, "seen", list[str], 20_000)
