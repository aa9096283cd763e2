"""How the two panes look. Their behaviour is tested against a real engine."""

import pytest
from msgspec.structs import replace

from ctxdeck.app.tui.panes import PANES
from ctxdeck.engine.api.context import LoadedFile, LoadedFiles
from ctxdeck.engine.api.memory import Anchor, AnchoredCode, HistoryEntry, Memory, MemoryDetail, MemoryList
from ctxdeck.engine.api.sessions import (
    Event,
    EventDetail,
    EventList,
    MemoryStatus,
    Session,
    SessionList,
    Timeline,
    TouchedFile,
    Turn,
    Usage,
)
from ctxdeck.engine.client import EngineError
from tests.tui.fixed import NOW, FixedClient

SMALL, SPLIT, ROOMY = (80, 24), (60, 24), (130, 28)
NEWER = EngineError("memory_newer", "memory.db was written by a newer ctxdeck and is left untouched.")

ANCHOR = Anchor("shop/cart.py", "Cart.total")
ASKED = Memory(
    *(12, "decision", "Apply the discount before tax", "agent", "The tax is owed on the price paid"),
    inbox="asked",
    session="7f3a9c2e-41",
    turn=2,
    created=NOW - 90,
    anchors=[ANCHOR],
)
OWNED = Memory(3, "decision", "Apply the discount after tax", "owner", confirmed=NOW - 900_000)
INBOX = [
    ASKED,
    Memory(
        11, "decision", "Keep [b]coupons\u200b in one table", "agent", inbox="waiting", created=NOW - 4000
    ),
    replace(OWNED, id=5, text="Amounts are integer cents", review=True),
    Memory(8, "decision", "Drop the legacy checkout", "agent", inbox="deferred", created=NOW - 200_000),
]
SOURCE = [
    "    def total(self) -> int:",
    "        net = self.subtotal - self.discount",
    "        return net + tax(net)",
]
DETAIL = MemoryDetail(
    ASKED,
    [AnchoredCode(ANCHOR, 41, SOURCE, 0, "python", "shop/cart.py")],
    conflicts=[OWNED],
    history=[HistoryEntry(NOW - 90, "agent", "proposed")],
    client="pi",
    prompt="Fix the total",
)

USAGE = Usage(1200, 840, 45_000)
LIVE = Session(
    *("7f3a9c2e-41", "pi", "sonnet", "", "Why is the total off by a cent?", "/projects/shop", "main"),
    *(NOW - 600, NOW - 5, True, False, 2, 5, Usage(2400, 1680, 90_000)),
)
PAST = replace(
    LIVE, id="b81d44aa", client="claude-code", title="Add coupons", live=False, last_seen=NOW - 90_000
)
TURNS = [
    Turn(1, NOW - 600, 41, False, "", "Why is the total off by a cent? → read shop/cart.py", "", 2, USAGE),
    Turn(2, NOW - 100, 95, True, "", "Fix the total → edited shop/cart.py", "", 3, USAGE),
]
CALLS = [
    Event(7, LIVE.id, 2, NOW - 100, "prompt", "prompt", "Fix the total", "", 3, None, False),
    Event(
        8, LIVE.id, 2, NOW - 95, "tool", "context_search", "discount before tax", "discount", 512, 9, False
    ),
    Event(9, LIVE.id, 2, NOW - 60, "tool", "edit", "shop/cart.py", "", 12, 31, False),
    Event(10, LIVE.id, 2, NOW - 5, "tool", "bash", "pytest -q", "", 1840, 5400, True),
]
FILLED = {
    "memory_status": MemoryStatus([LIVE], 2, 1),
    "list_memories": MemoryList(INBOX, 4, {"inbox": 4, "decisions": 9, "areas": 2, "facts": 1, "profile": 3}),
    "memory_detail": DETAIL,
    "list_sessions": SessionList([LIVE, PAST], 2),
    "session_timeline": Timeline(LIVE, TURNS, [TouchedFile("shop/cart.py", 2, 1)]),
    "loaded_context_files": LoadedFiles([LoadedFile("shop/AGENTS.md", "ctxdeck", True)], True, False),
    "list_events": EventList(CALLS, False),
    "session_event": EventDetail(CALLS[-1], True, '{"command": "pytest -q"}', "FAILED test_total\n1 failed"),
}
QUIET = {"memory_status": MemoryStatus([], 0, 0)}

PICTURES = {
    "memory_empty": ({**QUIET, "list_memories": MemoryList([], 0, {})}, [], SMALL),
    "memory_filled": ({}, [], ROOMY),
    "memory_failing": ({**QUIET, "list_memories": NEWER}, [], SMALL),
    "memory_narrow": ({}, [], SPLIT),
    "memory_review": ({}, ["enter"], SMALL),
    "memory_editor": ({}, ["e"], SMALL),
    "sessions_empty": ({**QUIET, "list_sessions": SessionList([], 0)}, [], SMALL),
    "sessions_filled": ({}, [], ROOMY),
    "sessions_failing": ({**QUIET, "list_sessions": NEWER}, [], SMALL),
    "sessions_narrow": ({}, ["enter"], SPLIT),
}


@pytest.mark.parametrize("name", PICTURES)
def test_picture(picture, name):
    answers, keys, size = PICTURES[name]
    pane = name.partition("_")[0]
    panes = [spec for spec in PANES if spec.name in ("sessions", "memory")]
    assert picture(FixedClient(**{**FILLED, **answers}), *keys, panes=panes, start=pane, size=size)
