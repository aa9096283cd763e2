"""Writing the ledger. Every entry is a count of tokens without ctxdeck and a count with it."""

import time
from collections.abc import Iterable

from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.memory.store.change_log import note_change
from ctxdeck.engine.storage.sqlite import Connection

TOPIC = "savings"
MAX_KEY_CHARS = 256
CREDIT = "credit"


class Ledger:
    """One session's entries, inside a write transaction."""

    def __init__(self, db: Connection, session: str) -> None:
        self._db = db
        self._session = session
        self._noted = False

    def cost(self, tool: str, bucket: BucketName, tokens: int, *, once: bool = False) -> None:
        self._add(tool, bucket, 0, tokens, once=bucket if once else None)

    def compacted(self, tool: str, before: int, after: int) -> None:
        self._add(tool, "compaction", before, after)

    def pruned(self, tool: str, call_id: str, before: int, after: int) -> None:
        """A resumed conversation is pruned again, which saves nothing more."""
        self._add(tool, "pruning", before, after, once=f"pruned {call_id}"[:MAX_KEY_CHARS])

    def credit(self, tool: str, bucket: BucketName, path: str, tokens: int) -> None:
        self._add(tool, bucket, tokens, 0, path=path, once=CREDIT)

    def take_back(self, paths: Iterable[str]) -> None:
        """Cancel the credit for these files, in the name of the tool that earned it."""
        for path in paths:
            earned = self._db.conn.execute(
                "SELECT tool, before FROM ledger WHERE session = ? AND once = ? AND path = ?",
                [self._session, CREDIT, path],
            ).fetchone()
            if earned:
                self._add(earned[0], "rereads", 0, earned[1], path=path, once="taken back")

    def _add(
        self, tool: str, bucket: BucketName, before: int, after: int, path: str = "", once: str | None = None
    ) -> None:
        """An entry with `once` is dropped if the session has one with the same `once` and path."""
        if before == after:
            return
        added = self._db.conn.execute(
            """INSERT OR IGNORE INTO ledger (at, session, model, tool, bucket, before, after, path, once)
               VALUES (?1, ?2, coalesce((SELECT model FROM sessions WHERE id = ?2), ''), ?3, ?4, ?5, ?6, ?7, ?8)""",
            [time.time(), self._session, tool[:MAX_KEY_CHARS], bucket, before, after, path, once],
        ).rowcount
        if added and not self._noted:
            note_change(self._db, TOPIC, self._session)
            self._noted = True
