"""The ledger as plain data, and taking such data in again."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from ctxdeck.engine.api.base import PathText
from ctxdeck.engine.api.savings import BucketName
from ctxdeck.engine.api.sessions import Name
from ctxdeck.engine.memory.store.database import MemoryStore, note_change
from ctxdeck.engine.memory.transfer import MemoryDump
from ctxdeck.engine.savings.ledger import TOPIC

YEAR_2200 = 7_258_118_400
# Far above any real entry, and too low for a sum of them to overflow.
Count = Annotated[int, Meta(ge=0, le=10**9)]


class DumpedEntry(msgspec.Struct, frozen=True):
    at: Annotated[float, Meta(ge=0, le=YEAR_2200)]
    session: Name
    model: Name
    tool: Name
    bucket: BucketName
    before: Count
    after: Count
    path: PathText
    once: Name | None

    def __post_init__(self) -> None:
        # JSON can hold half a surrogate pair, which SQLite cannot. This refuses it before anything is written.
        f"{self.session}{self.model}{self.tool}{self.path}{self.once}".encode()


class Restorable(msgspec.Struct, frozen=True):
    """The parts of an export that `ctxdeck import` takes in."""

    memory: MemoryDump
    ledger: list[DumpedEntry] = []


_COLUMNS = ", ".join(DumpedEntry.__struct_fields__)
_MARKS = ", ".join("?" * len(DumpedEntry.__struct_fields__))


def dump_ledger(store: MemoryStore) -> list[DumpedEntry]:
    with store.read() as db:
        return [DumpedEntry(*row) for row in db.conn.execute(f"SELECT {_COLUMNS} FROM ledger ORDER BY id")]


def restore_ledger(store: MemoryStore, entries: Sequence[DumpedEntry]) -> int:
    """Add the entries that are missing, so that importing a file twice counts nothing twice. Gives how many."""
    with store.write(durable=True) as db:
        here = set(dump_ledger(store))
        missing = [msgspec.structs.astuple(entry) for entry in entries if entry not in here]
        added: int = db.conn.executemany(
            f"INSERT OR IGNORE INTO ledger ({_COLUMNS}) VALUES ({_MARKS})", missing
        ).rowcount
        if added > 0:
            note_change(db, TOPIC)
    return max(added, 0)
