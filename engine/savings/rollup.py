"""The ledger summed by day, session, tool and bucket. It only grows, so each entry is read once."""

import threading
import time
from datetime import date, timedelta
from typing import NamedTuple

from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.index.sqlite import Connection
from ctxdeck.engine.memory.store import MemoryStore

# Every time zone's midnight falls on a quarter of an hour.
_SLOT_SECONDS = 900
_NEW_SUMS = f"""
    SELECT min(at), session, model, tool, bucket, sum(before - after), count(*), max(at) FROM ledger WHERE id > ?
    GROUP BY CAST(at / {_SLOT_SECONDS} AS INTEGER), session, model, tool, bucket
"""


class Sum(NamedTuple):
    day: str
    session: str
    model: str
    tool: str
    bucket: BucketName
    tokens: int
    entries: int
    latest: float


class Rollup:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sums: dict[tuple[str, ...], Sum] = {}
        self._net = 0
        self._last: tuple[int, float] | None = None

    def net(self, store: MemoryStore) -> int:
        with self._lock, store.read() as db:
            self._catch_up(db)
            return self._net

    def sums(self, store: MemoryStore) -> list[Sum]:
        with self._lock, store.read() as db:
            self._catch_up(db)
            return list(self._sums.values())

    def _catch_up(self, db: Connection) -> None:
        # A file that was restored from a backup has lost entries, and gives their ids to new ones.
        if (
            self._last
            and not db.conn.execute("SELECT 1 FROM ledger WHERE id = ? AND at = ?", self._last).fetchone()
        ):
            self._sums, self._net, self._last = {}, 0, None
        rows = db.conn.execute(_NEW_SUMS, [self._last[0] if self._last else 0]).fetchall()
        self._last = db.conn.execute("SELECT id, at FROM ledger ORDER BY id DESC LIMIT 1").fetchone()
        for at, *rest in rows:
            new = Sum(date.fromtimestamp(at).isoformat(), *rest)
            self._net += new.tokens
            if old := self._sums.get(key := new[:5]):
                new = Sum(
                    *key, old.tokens + new.tokens, old.entries + new.entries, max(old.latest, new.latest)
                )
            self._sums[key] = new


def last_days(count: int) -> list[str]:
    """Local dates, ending today."""
    today = date.today()
    return [(today - timedelta(back)).isoformat() for back in reversed(range(count))]


def first_day(days: int) -> date | None:
    """Where a period begins. None for all time."""
    return date.today() - timedelta(days - 1) if days else None


def midnight(day: date | None) -> float:
    return time.mktime(day.timetuple()) if day else 0.0
