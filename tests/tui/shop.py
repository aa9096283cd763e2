"""A small imaginary project, as the engine would describe it."""

from ctxdeck.engine.api.index import FileEntry, FileList, Source
from ctxdeck.engine.api.search import GrepResult, Hit, Match, SearchResult, Signal
from ctxdeck.engine.api.settings import SettingInForce, Settings, SettingsResult
from tests.tui.fixed import FixedClient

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
    Settings(),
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
        "read_file": lambda params: Source(params["path"], 1, 22, CART, "python", 22),
        "context_search": (SearchResult("high", HITS, 0.8, 212, ["discount", "tax"]), ANSWER),
        "search_code": (GrepResult(len(matches), matches, [], True), "3 lines in shop/cart.py"),
    }
    return FixedClient(**{**usual, **answers})
