"""Writing the ledger. Every entry is a count of tokens without ctxdeck and a count with it."""

import time
from collections.abc import Iterable

from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.memory.store.database import note_change
from ctxdeck.engine.savings.buckets import SEARCH
from ctxdeck.engine.savings.rollup import BUCKET
from ctxdeck.engine.storage.sqlite import Connection

TOPIC = "savings"
MAX_KEY_CHARS = 256
MAX_TOKENS = 10**9


def reports_own_calls(db: Connection, session: str) -> bool:
    """Whether an adapter tells us what the agent does, and not only the calls that it makes to us."""
    found = db.conn.execute(
        """SELECT 1 FROM sessions WHERE id = ?1 AND parent != '' UNION ALL
           SELECT 1 FROM events JOIN turns ON turns.id = turn
           WHERE session = ?1 AND (kind = 'prompt' OR (kind = 'tool' AND NOT awaits_report)) LIMIT 1""",
        [session],
    )
    return found.fetchone() is not None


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

    def pruned(self, tool: str, call_id: str, before: int, after: int) -> bool:
        """A resumed conversation is pruned again, which saves nothing more. False if this was such a time."""
        return self._add(tool, "pruning", before, after, once=f"pruned {call_id}"[:MAX_KEY_CHARS])

    def credit(self, tool: str, bucket: BucketName, path: str, tokens: int) -> None:
        self._add(tool, bucket, tokens, 0, path=path)

    def assume_reads(self, path: str, tokens: int) -> None:
        self._add(SEARCH, "assumed_reads", 0, tokens, path=path)

    def take_back(self, paths: Iterable[str], tokens: int) -> None:
        """One call read this much. It counts against the first of these files for which a search still has credit."""
        for path in paths:
            (left,) = self._db.conn.execute(
                f"""SELECT coalesce(sum(before - after), 0) FROM ledger WHERE session = ? AND path = ? AND tool = ?
                    AND {BUCKET} != 'earlier'""",
                [self._session, path, SEARCH],
            ).fetchone()
            if left > 0:
                self._add(SEARCH, "rereads", 0, min(left, max(1, tokens)), path=path)
                return

    def cancel(self, tool: str, path: str, tokens: int) -> None:
        self._add(tool, "rereads", 0, tokens, path=path)

    def resent(self, bucket: BucketName, before: int, after: int) -> None:
        self._add("", bucket, min(before, MAX_TOKENS), min(after, MAX_TOKENS))

    def _add(
        self, tool: str, bucket: BucketName, before: int, after: int, path: str = "", once: str | None = None
    ) -> bool:
        """An entry with `once` is dropped if the session has one with the same `once` and path."""
        if before == after:
            return False
        added = self._db.conn.execute(
            """INSERT OR IGNORE INTO ledger (at, session, model, tool, bucket, before, after, path, once)
               VALUES (?1, ?2, coalesce((SELECT model FROM sessions WHERE id = ?2), ''), ?3, ?4, ?5, ?6, ?7, ?8)""",
            [time.time(), self._session, tool[:MAX_KEY_CHARS], bucket, before, after, path, once],
        ).rowcount
        if added and not self._noted:
            note_change(self._db, TOPIC, self._session)
            self._noted = True
        return bool(added)
