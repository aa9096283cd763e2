"""A small imaginary project, as the engine would describe it."""

from ctxdeck.engine.api.graph import Step, Symbol
from ctxdeck.engine.api.index import FileEntry, FileList, FolderCount, IndexOverview, IndexProblem, Source
from ctxdeck.engine.api.memory import Memory, MemoryList
from ctxdeck.engine.api.review import ChangeSet
from ctxdeck.engine.api.search import GrepResult, Hit, Match, SearchResult, Signal
from ctxdeck.engine.api.sessions import Event, EventList
from ctxdeck.engine.api.settings import Compression, Retrieval, SettingInForce, Settings, SettingsResult
from ctxdeck.engine.api.structure import CodeMap, FileOutline, OutlineEntry
from ctxdeck.engine.api.traces import Trace
from tests.tui.fixed import NOW, FixedClient

CART = '''\
"""A customer's cart, and what it costs."""

from decimal import Decimal

from shop.tax import rate_for


class Cart:
    def __init__(self, country: str) -> None:
        self.country = country
        self.lines: list[Line] = []

    def total(self, coupon: Coupon | None = None) -> Decimal:
        """The price to pay: the discount comes off before tax."""
        net = sum(line.price * line.count for line in self.lines)
        if coupon and coupon.applies_to(self):
            net -= coupon.discount(net)
        # Rounded once, at the end.
        return round(net * (1 + rate_for(self.country)), 2)

    def clear(self) -> None:
        self.lines = []
'''
FILES = [
    FileEntry("README.md", "markdown", 6, 84, 3100, ""),
    FileEntry("shop/cart.py", "python", 4, 22, 640, ""),
    FileEntry("shop/coupons.py", "python", 11, 140, 4800, ""),
    FileEntry("shop/payments/providers/bank_transfer/reconciliation.py", "python", 23, 410, 15200, ""),
    FileEntry("tests/test_cart.py", "python", 9, 96, 2900, ""),
    FileEntry("web/src/[id]/Checkout.tsx", "tsx", 14, 230, 7400, ""),
]
SKIPPED = [
    FileEntry(".env", "", 0, 0, 120, "a secret file, never read"),
    FileEntry("web/logo.png", "", 0, 0, 48000, "binary"),
    FileEntry("web/package-lock.json", "", 0, 0, 910000, "a lock file"),
]
OVERVIEW = IndexOverview(
    [FolderCount("shop/", 61, 11_000), FolderCount("web/src/", 31, 5100), FolderCount("tests/", 23, 3200)],
    [IndexProblem("too large", 1, "data/rates.json", True)],
)
SIGNALS = [
    Signal("words", "Words in the code", 0.9, 2.4),
    Signal("meaning", "Close in meaning", 0.7, 1.3),
    Signal("name", "Words in the name", 0.5, 0.85),
    Signal("recent", "Changed recently", 0.2, 0.1),
    Signal("length", "A long file", 0.4, -0.45),
]
HITS = [
    Hit("a1", "shop/cart.py", 13, 19, "Cart.total", 0.92, "python", "code", 4.2, SIGNALS),
    Hit("b2", "shop/coupons.py", 40, 58, "Coupon.discount", 0.81, "python", "code", 3.6, SIGNALS),
    Hit(
        "c3",
        "tests/test_cart.py",
        22,
        31,
        "test_discount_before_tax",
        0.55,
        "python",
        "pointer",
        2.1,
        SIGNALS,
    ),
    Hit("d4", "README.md", 30, 41, "Pricing", 0.18, "markdown", "hidden", 0.7, SIGNALS),
]
ANSWER = "\n".join(
    [
        "shop/cart.py:13-19 Cart.total",
        *(f"{number} {line}" for number, line in enumerate(CART.split("\n")[12:19], 13)),
        "",
        "tests/test_cart.py:22-31 test_discount_before_tax",
    ]
)
SETTINGS = SettingsResult(
    Settings(
        Retrieval(top_k=10, max_tokens=1000, ranking="signals", rerank="off"),
        compression=Compression("standard"),
    ),
    [
        SettingInForce("retrieval.top_k", 10, "default", "Hits per search."),
        SettingInForce(
            "compression.level", "full", "project", "How much of each hit's code an answer shows."
        ),
        SettingInForce("indexer.ignore", ["dist/"], "user", "More patterns to leave out."),
        SettingInForce("indexer.non_git", False, "default", "Index folders outside git without being asked."),
    ],
    "/state/config.toml",
    "/projects/shop/.ctxdeck.toml",
)


def _list_files(params):
    files = [file for file in (SKIPPED if params.get("skipped") else FILES) if params["filter"] in file.path]
    return FileList(len(files), files)


def _symbol(title, start, end, label="Method", path="shop/cart.py"):
    name, handle = title.rpartition(".")[2], f"{path}:{start}-{end} {title}"
    return Symbol(name, title, label, path, start, end, title, handle, "", "", "public", False, "", "", {})


def _step(symbol, confidence, *lines):
    return Step(symbol, 1, "", "CALLS", confidence, symbol.file_path, list(lines))


TOTAL = _symbol("Cart.total", 13, 19)
TRACE = Trace(
    "ok",
    TOTAL,
    [
        _step(_symbol("checkout", 4, 30, "Function", "shop/views.py"), "resolved", 15, 24),
        _step(_symbol("Refund.amount", 8, 20, path="shop/refunds.py"), "guessed", 17),
    ],
    [_step(_symbol("rate_for", 1, 9, "Function", "shop/tax.py"), "resolved", 19)],
    unresolved_calls=2,
)
MEMBERS = [_symbol("Cart.__init__", 9, 11), TOTAL, _symbol("Cart.clear", 21, 22)]
OUTLINE = [OutlineEntry(_symbol("Cart", 8, 22, "Class"), 0), *(OutlineEntry(each, 1) for each in MEMBERS)]
EVENTS = [
    Event(id, "7f3a91c2", 1, NOW - 60 + id * 4, kind, name, summary, "", tokens, milliseconds, name == "Bash")
    for id, (kind, name, summary, tokens, milliseconds) in enumerate(
        [
            ("service", "bootstrap", "", 240, 3),
            ("prompt", "prompt", "Why is the total a cent off with a coupon?", 12, None),
            ("tool", "context_search", "is the discount taken before tax", 212, 9),
            ("tool", "Read", "shop/coupons.py", 1400, 2),
            ("tool", "Bash", "pytest tests/test_cart.py", 380, 4200),
            ("reply", "reply", "It was rounded twice. Now it is rounded once.", 14, None),
        ],
        1,
    )
]
PROPOSAL = Memory(7, "decision", "Round money once, after tax.", "agent", inbox="asked")


def shop(**answers):
    lines = enumerate(CART.split("\n"), 1)
    matches = [
        Match("shop/cart.py", number, line, "Cart.total", line.index("coupon"), line.index("coupon") + 6)
        for number, line in lines
        if "coupon" in line
    ]
    usual = {
        "list_files": _list_files,
        "settings": SETTINGS,
        "index_overview": OVERVIEW,
        "list_events": EventList([], False),
        "review_changes": ChangeSet("worktree", "Uncommitted", []),
        "trace_path": TRACE,
        "code_map": CodeMap([FileOutline("shop/cart.py", "python", 22, OUTLINE)], 0, 0),
        "list_memories": MemoryList([], 0, {}),
        "read_file": lambda params: Source(params["path"], 1, 22, CART, "python", 22),
        "context_search": (SearchResult("high", HITS, 0.8, 212, ["discount", "tax"]), ANSWER),
        "search_code": (GrepResult(len(matches), matches, [], True), "3 lines in shop/cart.py"),
    }
    return FixedClient(**{**usual, **answers})
