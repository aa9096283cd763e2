"""An agent's changes to the imaginary project, as the engine would describe them."""

from msgspec.structs import replace

from ctxdeck.engine.api.changes import Breakage, ChangedSymbol, DiffImpact, RelatedTest, SymbolImpact
from ctxdeck.engine.api.diffs import diff_lines, split_lines
from ctxdeck.engine.api.memory import Anchor, AnchoredCode, HistoryEntry, Memory, MemoryDetail, MemoryList
from ctxdeck.engine.api.review import Attention, Author, Authors, ChangeSet, FileChange, FileDiff, Hunk, Note
from ctxdeck.engine.api.sessions import EventList, MemoryStatus, Session, Usage
from tests.tui.fixed import NOW, ROOT
from tests.tui.shop import CART, EVENTS, PROPOSAL, TRACE

PROMPT = "Why is the total a cent off with a coupon?"
OLD_CART = CART.replace("coupon: Coupon | None = None", "code: str | None = None").replace(
    "        # Rounded once, at the end.\n        return round(net * (1 + rate_for(self.country)), 2)",
    "        return round(net, 2) + round(net * rate_for(self.country), 2)",
)
LIVE = Session(
    "7f3a91c2", "claude-code", "", "", PROMPT, ROOT, "main", NOW - 60, NOW - 5, True, False, 1, 3, Usage()
)
OWNED = Memory(
    *(3, "decision", "Tax is rounded on its own, as the invoice shows it", "owner"),
    anchors=[Anchor("shop/cart.py", "Cart.total", "changed")],
    confirmed=NOW - 900_000,
    created=NOW - 900_000,
    review=True,
)
AUTHOR = Author("named", LIVE.id, LIVE.client, 1, PROMPT, NOW - 30, 5, "Edit shop/cart.py")
FILES = [
    FileChange("shop/cart.py", "modified", "", 3, 2, ["a"], changed_at=NOW),
    FileChange("shop/money.py", "renamed", "shop/cents.py", hunks=["b"], withheld="only its name changed"),
    FileChange("tests/golden/total.txt", "modified", "", 1, 1, ["c"], uncertain=True),
]
BROKEN = Breakage(
    *("shop/views.py", 15, "checkout", "cart.total(code=form.code)", "Cart.total has no parameter `code`"),
    *(True, "shop/cart.py", "Cart.total"),
)
TEST = RelatedTest(
    replace(TRACE.callers[0].symbol, title="test_discount", file_path="tests/test_cart.py"),
    *(1, "", "CALLS", "resolved", "tests/test_cart.py", [24]),
)
TOTAL = ChangedSymbol("total", "Cart.total", "shop/cart.py", 13, 19, "modified", True, 13, 18)
NOTE = Note("Keep `code` working", "shop/cart.py", 13, id=1, delivered=NOW - 9, delivered_to=LIVE.client)


def _method(text):
    return "\n".join(text.split("\n")[12:-4])


AT_WORK = {
    "memory_status": MemoryStatus([LIVE], 1, 1),
    "list_events": EventList(EVENTS[:-1], False),
    "list_memories": MemoryList([PROPOSAL], 1, {}),
    "review_attention": Attention([OWNED], [], 0, [NOTE]),
    "review_changes": lambda params: ChangeSet(params["scope"], "Uncommitted", FILES),
    "review_file": FileDiff(
        *(FILES[0], OLD_CART, CART, "python", diff_lines(split_lines(OLD_CART), split_lines(CART))),
        *([Hunk("a", 13, [AUTHOR], [OWNED.id])], [OWNED]),
    ),
    "review_authors": Authors([AUTHOR]),
    "memory_detail": MemoryDetail(
        OWNED,
        [
            AnchoredCode(
                OWNED.anchors[0],
                13,
                language="python",
                path="shop/cart.py",
                now=_method(CART),
                then=_method(OLD_CART),
            )
        ],
        history=[HistoryEntry(OWNED.confirmed, "owner", "decided")],
    ),
    "review_impact": DiffImpact("broken", [SymbolImpact(TOTAL, [BROKEN], TRACE.callers, [TEST])]),
}
