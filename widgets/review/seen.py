"""The hunks that the owner has marked as seen. Only their hashes are kept, and no operation can add one."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from ctxdeck.engine.client import Client

MAX_KEPT = 20_000


class Seen:
    """Its methods touch the disk, so call them off the UI thread. Losing the marks is never an error."""

    def __init__(self, client: Client) -> None:
        self._file = Path(client.files.folder).parent / "seen" / f"{Path(client.files.lock).stem}.txt"

    def read(self) -> list[str]:
        try:
            return self._file.read_text(encoding="utf-8", errors="replace").split()
        except OSError:
            return []

    def mark(self, ids: Iterable[str], *, seen: bool) -> None:
        changed = dict.fromkeys(ids)
        kept = [*(id for id in self.read() if id not in changed), *(changed if seen else ())]
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            self._file.write_text("\n".join(kept[-MAX_KEPT:]), encoding="utf-8")
