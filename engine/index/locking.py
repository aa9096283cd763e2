"""The lock that holds the index still for answers, and the one that lets few projects build at once."""

import contextlib
import os
import threading
from collections.abc import Iterator

from ctxdeck.engine.locations import state_home
from ctxdeck.engine.system.locks import FileLock, try_lock

GIVE_WAY_SECONDS = 0.02
MAX_GIVE_WAY_SECONDS = 5.0


class ReadWriteLock:
    """Readers give way to a waiting writer only briefly, so one slow reader cannot stall all the others.

    Each time that all the readers who kept the writer waiting have been replaced by new ones, they give way for
    twice as long. So a steady stream of them cannot keep it out either.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._readers: dict[int, int] = {}
        self._waiting_writers = 0
        self._in_the_way: set[int] = set()
        self._give_way_seconds = GIVE_WAY_SECONDS
        self._writing = False

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """May be nested."""
        self._begin_reading()
        try:
            yield
        finally:
            self._end_reading()

    @contextlib.contextmanager
    def released(self) -> Iterator[None]:
        """Inside `reading`: lets writers in, for long work on what has been copied."""
        self._end_reading()
        try:
            yield
        finally:
            self._begin_reading()

    def _begin_reading(self) -> None:
        me = threading.get_ident()
        with self._changed:
            if me not in self._readers and (self._waiting_writers or self._writing):
                self._changed.wait_for(lambda: not self._waiting_writers, self._give_way_seconds)
                self._changed.wait_for(lambda: not self._writing)
            self._readers[me] = self._readers.get(me, 0) + 1

    def _end_reading(self) -> None:
        me = threading.get_ident()
        with self._changed:
            self._readers[me] -= 1
            if not self._readers[me]:
                del self._readers[me]
                self._in_the_way.discard(me)
                if self._waiting_writers and not self._in_the_way:
                    self._in_the_way = set(self._readers)
                    self._give_way_seconds = min(2 * self._give_way_seconds, MAX_GIVE_WAY_SECONDS)
                self._changed.notify_all()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._changed:
            self._waiting_writers += 1
            self._in_the_way = set(self._readers)
            self._changed.wait_for(lambda: not self._readers and not self._writing)
            self._waiting_writers -= 1
            self._writing, self._give_way_seconds = True, GIVE_WAY_SECONDS
        try:
            yield
        finally:
            with self._changed:
                self._writing = False
                self._changed.notify_all()

    def give_way(self) -> None:
        """Background work calls this between steps, to leave the interpreter to an answer in progress."""
        if self._readers:
            with self._changed:
                self._changed.wait_for(lambda: not self._readers, GIVE_WAY_SECONDS)


class BuildSlot:
    """One of a set number of kernel locks shared by all of a user's engines. A killed engine frees its own.

    Several parts of one engine may hold it together.
    """

    def __init__(self) -> None:
        self._held: FileLock | None = None
        self._holders: set[object] = set()
        self._lock = threading.Lock()

    def try_take(self, holder: object, slots: int) -> bool:
        with self._lock:
            if self._held is None:
                self._held = _free_slot(slots)
            if self._held is not None:
                self._holders.add(holder)
            return self._held is not None

    def release(self, holder: object) -> None:
        with self._lock:
            self._holders.discard(holder)
            if self._held is not None and not self._holders:
                self._held.close()
                self._held = None


def _free_slot(slots: int) -> FileLock | None:
    paths = (os.path.join(state_home(), f"build-{number}.slot") for number in range(slots))
    return next(filter(None, map(try_lock, paths)), None)
