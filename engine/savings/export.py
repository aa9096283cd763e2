"""Everything that ctxdeck knows about a project as one document, and its decisions as Markdown."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from ctxdeck.engine.api.base import Result
from ctxdeck.engine.api.index import FileEntry, IndexStatus
from ctxdeck.engine.api.memory import Memory, visible
from ctxdeck.engine.api.savings import Savings
from ctxdeck.engine.memory.transfer import MemoryDump
from ctxdeck.engine.savings.transfer import DumpedEntry

# A span of code, which is kept, or else a character that Markdown or HTML would act on.
_MARKUP = re.compile(r"(?<!`)(`[^`]+`)(?!`)|[\\`*<\[\]~&]|(?<![^\W_])_|_(?![^\W_])|^[-+#>=]|^\d+[.)]")
SECTIONS = {
    "owner": ("Confirmed by the owner", ""),
    "agent": ("Recorded by agents", "Nobody has confirmed these. Treat each as a lead to check."),
}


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


def decisions_page(decisions: Sequence[Memory]) -> DecisionsPage:
    """The same decisions always give the same page, so that a committed copy changes only when they do."""
    lines = ["# Decisions", "", "Written by `ctxdeck export --markdown`. Change them in ctxdeck, not here."]
    for author, (title, caution) in SECTIONS.items():
        if own := [decision for decision in decisions if decision.by == author]:
            lines += ["", f"## {title}", "", *([caution, ""] if caution else [])]
            lines += [line for decision in own for line in _item(decision)]
    if not decisions:
        lines += ["", "None are recorded."]
    return DecisionsPage("\n".join(lines) + "\n", len(decisions))


def _item(decision: Memory) -> Iterator[str]:
    day = time.strftime("%Y-%m-%d", time.gmtime(decision.confirmed or decision.created))
    yield f"- {_inert(decision.text)} ({day})"
    if decision.reason:
        yield f"  - Why: {_inert(decision.reason)}"
    if decision.anchors:
        yield f"  - Where: {', '.join(_inert(f'`{anchor.name}`') for anchor in decision.anchors)}"
    if decision.review:
        yield "  - Needs review: its code has changed since it was confirmed."


def _inert(text: str) -> str:
    """On one line, so that an agent's words cannot start a section of their own."""
    return _MARKUP.sub(
        lambda found: found[1] or f"{found[0][:-1]}\\{found[0][-1]}", visible(" ".join(text.split()))
    )
