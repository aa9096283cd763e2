"""Vectors of memories, compared by sqlite-vec."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ctxdeck.engine.memory.store.database import MemoryStore
from ctxdeck.engine.storage.sqlite import Connection

MAX_EMBEDDED_CHARS = 1000
BATCH = 32


class Embedder(Protocol):
    model: str

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]: ...

    def embed_query(self, text: str) -> NDArray[np.float32]: ...


@dataclass(frozen=True)
class Embedding:
    """One text's vector. A byte per dimension keeps the ranking and makes the scan a quarter as long."""

    model: str
    vector: bytes

    @classmethod
    def of(cls, embedder: Embedder, text: str, *, query: bool = False) -> "Embedding":
        text = text[:MAX_EMBEDDED_CHARS]
        values = embedder.embed_query(text) if query else embedder.embed([text])[0]
        scale = 127 / (float(np.abs(values).max()) or 1)
        return cls(embedder.model, np.rint(values * scale).astype(np.int8).tobytes())

    def neighbours(self, db: Connection, least: float) -> dict[int, float]:
        """The cosine of every memory that reaches `least`."""
        rows = db.run(
            """SELECT memory, 1 - vec_distance_cosine(vec_int8(vector), vec_int8(?1)) AS cosine FROM vectors
               WHERE model = ?2 AND length(vector) = length(?1) AND cosine >= ?3""",
            self.vector,
            self.model,
            least,
        )
        return dict(rows)


def embed_pending(store: MemoryStore, embedder: Embedder, *, among_latest: int = 0) -> bool:
    """Embed one batch, newest first. False once nothing was left to do."""
    recent = f"id > (SELECT max(id) FROM memories) - {among_latest}" if among_latest else "1"
    with store.read() as db:
        rows = db.run(
            f"""SELECT id, text, reason FROM memories LEFT JOIN vectors ON memory = id
                WHERE {recent} AND model IS NOT ? AND id NOT IN secret_decisions
                ORDER BY id DESC LIMIT ?""",
            embedder.model,
            BATCH,
        ).fetchall()
    if not rows:
        return False
    vectors = [Embedding.of(embedder, f"{text} {reason}".strip()).vector for _, text, reason in rows]
    with store.write() as db:
        # A memory may have been reworded or forgotten meanwhile.
        db.conn.executemany(
            "REPLACE INTO vectors SELECT id, ?, ? FROM memories WHERE id = ? AND text = ? AND reason = ?",
            [(embedder.model, vector, *row) for vector, row in zip(vectors, rows, strict=True)],
        )
    return True
