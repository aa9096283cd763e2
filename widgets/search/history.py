"""Past searches, kept for each project beside the user's other state."""

import contextlib
import os
import tempfile
from pathlib import Path

import msgspec

from ctxdeck.engine.client import Client

MAX_SEARCHES = 200


class SavedSearch(msgspec.Struct, frozen=True):
    mode: str
    text: str


class History:
    """Its methods touch the disk, so call them off the UI thread. Losing a history is never an error."""

    def __init__(self, client: Client) -> None:
        project_key = Path(client.files.lock).stem
        self._file = Path(client.files.folder).parent / "history" / f"{project_key}.json"

    def read(self) -> list[SavedSearch]:
        """Newest first."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=list[SavedSearch])
        except (OSError, ValueError):
            return []

    def add(self, search: SavedSearch) -> None:
        searches = [search, *(past for past in self.read() if past != search)][:MAX_SEARCHES]
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as draft:
                draft.write(msgspec.json.encode(searches))
            os.replace(draft.name, self._file)
