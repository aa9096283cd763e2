"""Everything that ctxdeck knows about a project as one document."""

from typing import Any, Literal

from ctxdeck.engine.api.base import Result
from ctxdeck.engine.api.index import FileEntry, IndexStatus
from ctxdeck.engine.api.savings import Savings
from ctxdeck.engine.memory.transfer import MemoryDump
from ctxdeck.engine.savings.transfer import DumpedEntry


class Export(Result, frozen=True):
    """`ctxdeck import` reads `memory` and `ledger`. The rest is for people and other programs."""

    format: Literal["ctxdeck-export"]
    version: int
    exported_at: float
    index: IndexStatus
    files: list[FileEntry]
    settings: dict[str, Any]
    savings: Savings
    memory: MemoryDump
    ledger: list[DumpedEntry]


class DecisionsPage(Result, frozen=True):
    markdown: str
    decisions: int
