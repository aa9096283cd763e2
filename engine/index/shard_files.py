"""Large shards as files beside the index, which are mapped rather than held, and need no sorting at a restart.

They are only a cache of `index.db`. Each names its files by fingerprint, so it can never be out of date: a file
that it does not hold as it is now is read from the store.
"""

import contextlib
import logging
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ctxdeck.engine.index.shards import Shard
from ctxdeck.engine.system.mapping import mapped
from ctxdeck.engine.workspace.catalog import total_bytes

log = logging.getLogger(__name__)

RETRY_SECONDS = 60.0
PREFIX = "postings-"
_HEADER = 3
"""64-bit words: the number of files, the number of entries by file, and what makes all words sum to `_SUM`."""
_SUM = 0x6374786465636B31


class ShardFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: set[str] = set()
        self._retry_at = 0.0

    def load(self) -> Iterator[Shard]:
        """The sound ones, largest first."""
        sizes = {file.name: total_bytes([file]) for file in self._folder.glob(f"{PREFIX}*")}
        self._names.update(sizes)
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            try:
                yield self._mapped(name)
            except (OSError, ValueError) as error:
                log.warning("Not using %s: %s", self._folder / name, error)

    def save(self, shard: Shard) -> Shard:
        """The same shard, mapped from its new file. On a full or read-only disk it stays in memory."""
        if time.monotonic() < self._retry_at:
            return shard
        name = PREFIX + os.urandom(8).hex()
        self._names.add(name)
        parts = [shard.fingerprints, shard.chunk_counts, shard.by_file, shard.by_chunk]
        total = shard.files + len(shard.by_file) + sum(int(part.view(np.uint64).sum()) for part in parts)
        header = np.array([shard.files, len(shard.by_file), (_SUM - total) % (1 << 64)], np.uint64)
        try:
            with open(self._folder / name, "xb") as file:
                file.writelines(part.data for part in (header, *parts))
            return self._mapped(name)
        except (OSError, ValueError) as error:
            log.warning("Keeping postings in memory: %s", error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._delete(name)
            return shard

    def keep_only(self, shards: Iterable[Shard]) -> None:
        """A search that is still reading a deleted file is not disturbed."""
        for name in self._names - {shard.saved_as for shard in shards}:
            self._delete(name)

    def clear(self) -> int:
        return sum(self._delete(file.name) for file in list(self._folder.glob(f"{PREFIX}*")))

    def _delete(self, name: str) -> int:
        self._names.discard(name)
        size = total_bytes([self._folder / name])
        with contextlib.suppress(OSError):
            (self._folder / name).unlink()
            return size
        return 0

    def _mapped(self, name: str) -> Shard:
        # The check touches every page, and searches need few of them.
        with mapped(self._folder / name) as pages:
            words = np.frombuffer(pages, np.uint64)
            # Files are not synced, so after a power cut one may hold anything.
            if len(words) < _HEADER or int(words.sum()) != _SUM:
                raise ValueError("it is damaged")
        files, file_entries = int(words[0]), int(words[1])
        fingerprints, chunk_counts, by_file, by_chunk = np.split(
            words[_HEADER:], [files, 2 * files, 2 * files + file_entries]
        )
        return Shard(fingerprints.astype(np.int64), chunk_counts.astype(np.int64), by_file, by_chunk, name)
