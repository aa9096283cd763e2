"""The ledger summed by day, session, tool and bucket. It only grows, so each entry is read once."""

import threading
import time
from datetime import date, timedelta
from typing import Any, NamedTuple

from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

# Every time zone's midnight falls on a quarter of an hour.
_SLOT_SECONDS = 900
BUCKET = "iif(once IN ('credit', 'taken back'), 'earlier', bucket)"
"""An entry's bucket, in SQL. Only the estimates of whole files were stored with these two marks."""
_NEW_BY_BUCKET = f"""
    SELECT min(at), '', '', '', {BUCKET}, sum(before), sum(after), count(*), max(at) FROM ledger WHERE id > ?
    GROUP BY 5
"""
_NEW_SUMS = f"""
    SELECT min(at), session, model, tool, {BUCKET}, sum(before), sum(after), count(*), max(at) FROM ledger
    WHERE id > ? GROUP BY CAST(at / {_SLOT_SECONDS} AS INTEGER), 2, 3, 4, 5
"""


class Sum(NamedTuple):
    day: str
    session: str
    model: str
    tool: str
    bucket: BucketName
    before: int
    after: int
    entries: int
    latest: float


class _Bookmark:
    """How far the ledger has been read."""

    def __init__(self) -> None:
        self._last: tuple[int, float] | None = None

    def read_on(self, db: Connection, query: str) -> tuple[list[Any], bool]:
        """The query's rows for the new entries, and whether those are all the entries there are."""
        # A file that was restored from a backup has lost entries, and gives their ids to new ones.
        still_there = "SELECT id FROM ledger WHERE id = ? AND at = ?"
        found = db.conn.execute(still_there, self._last).fetchone() if self._last else None
        rows = db.conn.execute(query, found or [0]).fetchall()
        self._last = db.conn.execute("SELECT id, at FROM ledger ORDER BY id DESC LIMIT 1").fetchone()
        return rows, found is None


class Rollup:
    _query = _NEW_SUMS

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bookmark = _Bookmark()
        self._sums: dict[tuple[str, ...], Sum] = {}

    def sums(self, store: MemoryStore) -> list[Sum]:
        with self._lock, store.read() as db:
            rows, anew = self._bookmark.read_on(db, self._query)
            if anew:
                self._sums.clear()
            for at, *rest in rows:
                self._add(Sum(date.fromtimestamp(at).isoformat(), *rest))
            return list(self._sums.values())

    def _add(self, new: Sum) -> None:
        if old := self._sums.get(key := new[:5]):
            counts = old.before + new.before, old.after + new.after, old.entries + new.entries
            new = Sum(*key, *counts, max(old.latest, new.latest))
        self._sums[key] = new


class RunningSums(Rollup):
    """By bucket alone, for the index's status, which must not wait for the finer grouping."""

    _query = _NEW_BY_BUCKET


def last_days(count: int) -> list[str]:
    """Local dates, ending today."""
    today = date.today()
    return [(today - timedelta(back)).isoformat() for back in reversed(range(count))]


def first_day(days: int) -> date | None:
    """Where a period begins. None for all time."""
    return date.today() - timedelta(days - 1) if days else None


def midnight(day: date | None) -> float:
    return time.mktime(day.timetuple()) if day else 0.0
