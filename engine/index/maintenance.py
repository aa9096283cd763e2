"""Clearing out what edits leave behind, so that the files stay small and keep nothing of a file that has gone."""

import time
from collections.abc import Callable, Iterable

from ctxdeck.engine.index.contents import Contents
from ctxdeck.engine.index.postings import Field
from ctxdeck.engine.index.terms import stem, term_hash
from ctxdeck.engine.storage.database import empty_journal

QUIET_SECONDS = 1.0
MIN_EDITS = 200
WORDS_PER_STEP = 1000
_FIELDS = (Field.BODY, Field.FILE_NAME, Field.FOLDER)


class Maintenance:
    """Works on the indexer's thread while it has nothing else to do, in steps too short to delay an edit."""

    def __init__(self, contents: Contents, on_words_dropped: Callable[[], None]) -> None:
        self._contents = contents
        self._on_words_dropped = on_words_dropped
        self._edits = 0
        self._due: float | None = None
        self._checked_up_to: str | None = None
        """The last word that was looked at. None once they all have been."""

    @property
    def seconds_until_due(self) -> float | None:
        return None if self._due is None else max(0.0, self._due - time.monotonic())

    def note(self, *, edited: int = 0, removed: int = 0) -> None:
        self._edits += edited
        if removed or self._edits >= max(MIN_EDITS, len(self._contents.records) // 10):
            self._edits, self._checked_up_to = 0, ""
            self._due = time.monotonic() + QUIET_SECONDS
        elif self._contents.has_unsaved_postings:
            self._due = time.monotonic() + QUIET_SECONDS

    def keep_words(self, words: Iterable[str]) -> None:
        """A worker reports a word only once, even if the file that had it has been edited again since."""
        with self._contents.store.write() as db:
            db.conn.executemany("INSERT OR IGNORE INTO words VALUES (?)", [(word,) for word in words])

    def step(self) -> None:
        due, self._due = self._due, None
        if not self._contents.store.path.exists():
            return
        if self._contents.has_snapshot:
            # The graph is catching up. It needs the cores, and keeps both journals from being emptied.
            self._due = time.monotonic() + QUIET_SECONDS
            return
        self._contents.lock.give_way()
        self._contents.save_postings()
        if self._checked_up_to is not None:
            self._checked_up_to = self._drop_unused_words(self._checked_up_to)
            self._due = due
        elif not self._empty_journals():
            self._due = time.monotonic() + QUIET_SECONDS

    def _drop_unused_words(self, after: str) -> str | None:
        store, files = self._contents.store, self._contents.corpus.files
        query = "SELECT word FROM words WHERE word > ? ORDER BY word LIMIT ?"
        words: list[str] = store.db.column(query, after, WORDS_PER_STEP)
        if not words:
            return None
        hashes = [term_hash(stem(word)) for word in words]
        keys = [one ^ field for field in _FIELDS for one in hashes]
        spreads = files.postings.count(keys, files.alive_filter).reshape(len(_FIELDS), -1).sum(axis=0)
        if unused := [(word,) for word, spread in zip(words, spreads.tolist(), strict=True) if not spread]:
            with store.write() as db:
                db.conn.executemany("DELETE FROM words WHERE word = ?", unused)
            self._on_words_dropped()
        return words[-1]

    def _empty_journals(self) -> bool:
        """The graph's too. False if one is in use."""
        return all(map(empty_journal, self._contents.store.path.parent.glob("*.db")))
