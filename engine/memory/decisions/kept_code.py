"""Anchored code as it was when the owner confirmed the decision."""

import json
from dataclasses import dataclass

from ctxdeck.engine.api.memory import Anchor, AnchoredCode
from ctxdeck.engine.storage.sqlite import Connection


@dataclass(frozen=True)
class KeptCode:
    start_line: int
    text: str
    symbols: tuple[str, ...]


def keep_code(db: Connection, memory: int, code: AnchoredCode) -> None:
    """Earlier versions stay, under their digests, so that an undo finds them again."""
    if code.now:
        db.run(
            "INSERT OR IGNORE INTO kept_code VALUES (?, ?, ?, ?, ?, ?)",
            memory,
            code.anchor.name,
            code.anchor.digest,
            code.start_line,
            code.now,
            json.dumps(code.symbols),
        )


def kept_code(db: Connection, memory: int, stored: Anchor) -> KeptCode | None:
    row = db.run(
        "SELECT start_line, text, symbols FROM kept_code WHERE memory = ? AND anchor = ? AND digest = ?",
        memory,
        stored.name,
        stored.digest,
    ).fetchone()
    return KeptCode(row[0], row[1], tuple(json.loads(row[2]))) if row else None
