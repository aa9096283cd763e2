"""The savings ledger, and the reports that are made of it."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxdeck.engine.api.base import Params, Result
from ctxdeck.engine.api.sessions import Name, Offset, PageSize, Usage
from ctxdeck.engine.api.text import counted

TREND_DAYS = 30

Basis = Literal["measured", "estimated"]
Part = Literal["measured", "estimated", "costs"]
"""The three figures that add up to a net."""
BucketName = Literal[
    "compaction",
    "pruning",
    "retrieval",
    "symbol_reads",
    "rereads",
    "assumed_reads",
    "answers",
    "schemas",
    "guidance",
    "bootstrap",
    "context_files",
    "recall",
    "calls",
    "in_context",
    "voided_cache",
    "earlier",
]
Days = Annotated[int, Meta(ge=0, le=10_000, description="The last so many days, with today. 0: all time.")]


class Totals(Result, frozen=True):
    measured: int = 0
    estimated: int = 0
    """Less what was taken back."""
    costs: int = 0
    """Never above zero."""
    net: int = 0
    usd: float | None = None
    """Of the entries that have a price. None if none has."""
    low: int = 0
    high: int = 0
    """The range of `net`."""
    usd_low: float | None = None
    usd_high: float | None = None
    calls: float = 0
    """An estimate of the calls spared, less those added."""

    @property
    def known(self) -> int:
        """The net without estimates."""
        return self.measured + self.costs

    @property
    def estimate_range(self) -> tuple[int, int]:
        return self.low - self.known, self.high - self.known


class Bucket(Result, frozen=True):
    name: BucketName
    tokens: int
    """Below zero for a cost."""
    basis: Basis
    part: Part
    label: str
    formula: str
    entries: int
    usd: float | None
    low: int = 0
    high: int = 0
    """The range of `tokens`."""


class DaySavings(Result, frozen=True):
    day: str
    """A local date, as YYYY-MM-DD."""
    totals: Totals


class SessionSavings(Result, frozen=True):
    id: str
    client: str
    model: str
    title: str
    last_day: str
    totals: Totals
    usage: int
    """All tokens that its client reported in the period. 0 if it reports none."""
    share: float | None


class ToolSavings(Result, frozen=True):
    name: str
    calls: int
    totals: Totals
    schema_tokens: int
    """What offering it costs each session, used or not. It is booked with the other schemas."""

    @property
    def used(self) -> bool:
        return bool(self.calls or self.totals.net)


class ProjectSavings(Result, frozen=True):
    root: str
    totals: Totals
    problem: str = ""
    """Why its ledger could not be read."""


class Price(Result, frozen=True):
    """Dollars for a million input tokens. None: not known."""

    model: str
    source: Literal["session", "setting", "own_rate"]
    listed_as: str = ""
    input: float | None = None
    cached: float | None = None
    cache_write: float | None = None


class ReportedUsage(Result, frozen=True):
    """Only of the sessions whose clients report what the provider counted."""

    sessions: int
    usage: Usage
    net_tokens: int
    share: float
    """`net_tokens` over the total of `usage`."""
    low: int = 0
    high: int = 0


class SavingsParams(Params, frozen=True):
    days: Days = 0
    all_projects: bool = False
    limit: Annotated[PageSize, Meta(description="Sessions to list, the latest first.")] = 200


class Savings(Result, frozen=True):
    net_tokens: int
    buckets: list[Bucket]
    totals: Totals
    days: int
    unpriced_entries: int
    trend: list[DaySavings]
    """The last 30 days, oldest first, whatever the period."""
    sessions: list[SessionSavings]
    session_count: int
    tools: list[ToolSavings]
    projects: list[ProjectSavings]
    """Only with `all_projects`."""
    reported: ReportedUsage | None
    prices: list[Price]
    baseline: str
    pricing: str


class EntriesParams(Params, frozen=True):
    days: Days = 0
    day: Annotated[str, Meta(pattern=r"^(\d{4}-\d\d-\d\d)?$", description="One local date instead.")] = ""
    part: Part | None = None
    bucket: BucketName | None = None
    tool: Name = ""
    session_id: Name = ""
    limit: PageSize = 200
    offset: Offset = 0


class LedgerEntry(Result, frozen=True):
    id: int
    at: float
    session: str
    tool: str
    bucket: BucketName
    path: str
    before: int
    """Tokens that the model would have read without ctxdeck."""
    after: int
    tokens: int
    """What it adds to the net. 0 if it only has a price, or is not counted."""
    usd: float | None
    formula: str
    """This entry's own arithmetic."""


class Entries(Result, frozen=True):
    entries: list[LedgerEntry]
    """The latest first."""
    total: int
    tokens: int
    """The sum of all that match, not only of this page."""


def signed(tokens: int) -> str:
    return f"{tokens:+,}" if tokens else "0"


def signed_range(low: int, high: int) -> str:
    return signed(low) if low == high else f"{signed(low)} to {signed(high)}"


def dollar_range(totals: Totals) -> str:
    low, high = dollars(totals.usd_low), dollars(totals.usd_high)
    return low if low == high else f"{low} to {high}"


def calls_text(calls: float) -> str:
    return f"about {counted(round(abs(calls)), 'call')} {'spared' if calls > 0 else 'added'}" * (
        abs(calls) >= 1
    )


def dollars(usd: float | None) -> str:
    if usd is None:
        return "no price"
    digits = 4 if 0 < abs(usd) < 0.01 else 2
    return f"{'-' * (usd < 0)}${abs(usd):,.{digits}f}"


def period_name(days: int) -> str:
    return {0: "all time", 1: "today"}.get(days, f"last {days} days")


def worth_text(report: Savings) -> str:
    left_out = report.unpriced_entries if report.totals.usd is not None else 0
    without = f" without {counted(left_out, 'unpriced entry', 'unpriced entries')}"
    return dollar_range(report.totals) + without * bool(left_out)


def price_text(price: Price) -> str:
    if price.source == "own_rate":
        return f"${price.input:g} a million tokens"
    name = price.listed_as or price.model
    if price.source == "setting":
        name += " (assumed, from `pricing.model`)"
    if price.input is None:
        return f"{name} has no known price"
    return f"{name} ${price.input:g} a million tokens, ${price.cached:g} cached"


def share_text(low: int, high: int, usage: int) -> str:
    return f"{low / usage:+.1%}" + f" to {high / usage:+.1%}" * (low != high)


def usage_text(reported: ReportedUsage) -> str:
    low, high, total = reported.low, reported.high, reported.usage.total
    return (
        f"Clients reported {total:,} tokens of real usage in {counted(reported.sessions, 'session')}. "
        f"The net there, {signed_range(low, high)}, is {share_text(low, high, total)} of that."
    )
