"""Reading the index back at a start: from saved shards where they still hold, and the rest from the store."""

from collections.abc import Mapping

import numpy as np

from ctxdeck.engine.index.corpus import Corpus, Incoming
from ctxdeck.engine.index.records import CHUNK_ROW, FileRecord
from ctxdeck.engine.index.shard_files import ShardFiles
from ctxdeck.engine.index.shards import Shard
from ctxdeck.engine.index.store import Store
from ctxdeck.engine.workspace.stamps import MISSING

BATCH_BYTES = 24_000_000
MIN_LIVE_SHARE = 2 / 3


def load_corpus(store: Store, shard_files: ShardFiles, records: Mapping[str, FileRecord]) -> Corpus:
    """Raises `KeyError` or `ValueError` if the store's tables disagree."""
    corpus = Corpus(shard_files.save)
    wanted = {record.fingerprint: record for record in records.values() if record.indexed}
    rows = store.chunk_rows()
    for shard in shard_files.load():
        is_live = np.array([one in wanted for one in shard.fingerprints.tolist()], np.bool_)
        if shard.chunk_counts[is_live].sum() > MIN_LIVE_SHARE * shard.chunks:
            _adopt(corpus, shard, wanted, rows)
    batch: list[Incoming] = []
    size = 0
    for record in wanted.values():
        batch.append((record, rows[record.path], *store.postings(record.path)))
        size += len(batch[-1][2])
        if size > BATCH_BYTES:
            corpus.apply(corpus.prepare(batch))
            batch, size = [], 0
    corpus.apply(corpus.prepare(batch))
    shard_files.keep_only(corpus.shards)
    return corpus


def _adopt(corpus: Corpus, shard: Shard, wanted: dict[int, FileRecord], rows: Mapping[str, bytes]) -> None:
    """Takes the shard's files out of `wanted`. One that has changed since leaves a dead slot of its old size."""
    held = [
        wanted.pop(fingerprint, FileRecord("", MISSING, 0, chunks=count))
        for fingerprint, count in zip(shard.fingerprints.tolist(), shard.chunk_counts.tolist(), strict=True)
    ]
    corpus.adopt(
        shard,
        held,
        [rows[one.path] if one.indexed else bytes(one.chunks * CHUNK_ROW.itemsize) for one in held],
    )
