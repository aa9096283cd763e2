"""A month of entries, made into a report by the real code."""

from datetime import date, timedelta
from unittest import mock

from ctxdeck.engine.api.savings import Entries, LedgerEntry, SavingsParams
from ctxdeck.engine.api.sessions import Event, Session, Usage
from ctxdeck.engine.api.settings import Pricing
from ctxdeck.engine.api.token_use import TokenUse, UseGroup
from ctxdeck.engine.savings import report
from ctxdeck.engine.savings.books import About, Books
from ctxdeck.engine.savings.rollup import Sum
from ctxdeck.engine.savings.token_use import GROUPS
from tests.tui.fixed import NOW, ROOT

DAYS = [str(date(2026, 9, 21) - timedelta(back)) for back in reversed(range(30))]
TITLES = (
    "Apply coupons before tax",
    "Why does checkout time out?",
    "Add [bold]refunds[/] to the API",
    "Tidy the cart",
)
OFFERED = {
    "context_search": 160,
    "expand_chunk": 70,
    "read_symbol": 140,
    "search_code": 190,
    "trace_path": 150,
}
COSTS = (
    ("context_search", "answers", -6500),
    ("read_symbol", "answers", -900),
    ("agent_tools", "schemas", -1300),
    ("guidance", "guidance", -400),
    ("bootstrap", "bootstrap", -600),
    ("session_recall", "recall", -250),
)
GAINS = (
    ("Bash", "compaction", 4200),
    ("read", "pruning", 1900),
    ("context_search", "retrieval", 14_000),
    ("read_symbol", "symbol_reads", 4800),
    ("context_search", "rereads", -5100),
)
ENTRIES = Entries(
    [
        LedgerEntry(
            n, NOW - 900 * n, "s29", "context_search", "retrieval", path, size, 0, size, size * 5e-6, formula
        )
        for n, (path, size) in enumerate(
            {"shop/cart.py": 2400, "shop/coupons.py": 1180, "web/pay.ts": 3100}.items()
        )
        for formula in [f"{size:,} tokens that an agent with a shell would have read"]
    ],
    3,
    6680,
)
_TOKENS = (9100, 2300, 1800, 14_200, 600, 7400, 2300, 21_000, 2900)
_GROUPS = [
    UseGroup(
        name,
        *words,
        1 + tokens // 1500,
        tokens,
        "`context.compact_output = true` would shorten this." * (name == "commands"),
    )
    for (name, words), tokens in zip(GROUPS.items(), _TOKENS, strict=True)
]
USE = TokenUse(
    Session("s29", "claude-code", "", "", TITLES[1], ROOT, "main", NOW, NOW, False, False, 3, 24, Usage()),
    sum(_TOKENS[:7]),
    _GROUPS[:7],
    _GROUPS[7:],
    5,
    3,
    [
        Event(n, "s29", n, NOW, "tool", "Bash", command, "", tokens, None, False)
        for n, (command, tokens) in enumerate({"pytest -v": 9800, "git log --stat": 4400}.items(), 1)
    ],
)


def month(gain):
    """`gain` scales the savings, while the costs stay."""
    numbers = [number for number in range(len(DAYS)) if number % 7 not in (4, 5)] if gain else []
    sums = [
        Sum(
            DAYS[number],
            f"s{number}",
            "",
            tool,
            bucket,
            round(max(tokens, 0) * scale),
            round(max(-tokens, 0) * scale),
            3,
            number,
        )
        for number in numbers
        for rows, scale in ((COSTS, 1), (GAINS, gain * (number * 7 % 11 + 1) / 4))
        for tool, bucket, tokens in rows
    ]
    sessions = {
        f"s{number}": About(("pi", "claude-code")[number % 2], "", TITLES[number % 4]) for number in numbers
    }
    usage = {f"s{number}": Usage(40_000, 9000, 610_000) for number in numbers if number % 3}
    with mock.patch.object(report, "last_days", lambda count: DAYS):
        books = [Books(ROOT, sums, sessions, usage)]
        return report.build_report(books, SavingsParams(), Pricing(usd_per_million_tokens=5), OFFERED)
