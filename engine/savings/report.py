"""The ledger's sums, arranged by bucket, day, session, tool and project."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec

from ctxdeck.engine.api.savings import (
    TREND_DAYS,
    Bucket,
    DaySavings,
    ProjectSavings,
    ReportedUsage,
    Savings,
    SavingsParams,
    SessionSavings,
    ToolSavings,
)
from ctxdeck.engine.api.sessions import Usage
from ctxdeck.engine.api.settings import Pricing
from ctxdeck.engine.savings.books import About, Books
from ctxdeck.engine.savings.buckets import BASELINE, BUCKETS
from ctxdeck.engine.savings.prices import Prices
from ctxdeck.engine.savings.rollup import Sum, first_day, last_days
from ctxdeck.engine.savings.totals import add_up


def build_report(
    books: Sequence[Books], params: SavingsParams, pricing: Pricing, offered: Mapping[str, int]
) -> Savings:
    """`offered` gives the size of the schema of each tool that agents see."""
    since = str(first_day(params.days) or "")
    ever = [one for book in books for one in book.sums]
    sums = [one for one in ever if one.day >= since]
    prices = Prices(pricing, (one.model for one in ever))
    totals = add_up(sums, prices)
    by_day, by_session = _grouped(ever, lambda one: one.day), _grouped(sums, lambda one: one.session)
    usage = {session: used for book in books for session, used in book.usage.items() if session in by_session}
    about = {session: known for book in books for session, known in book.sessions.items()}
    latest = sorted(by_session, key=lambda session: -max(one.latest for one in by_session[session]))
    projects = [
        ProjectSavings(
            book.root, add_up([one for one in book.sums if one.day >= since], prices), book.problem
        )
        for book in books
        if params.all_projects and (book.sums or book.problem)
    ]
    return Savings(
        net_tokens=totals.net,
        buckets=_buckets(sums, prices),
        totals=totals,
        days=params.days,
        unpriced_entries=sum(one.entries for one in sums if prices.rate(one.model, "answers") is None),
        trend=[DaySavings(day, add_up(by_day.get(day, ()), prices)) for day in last_days(TREND_DAYS)],
        sessions=[
            _session(by_session[id], about.get(id, About()), usage.get(id, Usage()), prices)
            for id in latest[: params.limit]
        ],
        session_count=len(by_session),
        tools=_tools(sums, offered, prices),
        projects=sorted(projects, key=lambda project: -project.totals.net),
        reported=_reported(by_session, usage),
        prices=prices.used_for(one.model for one in sums),
        baseline=BASELINE,
        pricing=prices.method,
    )


def _grouped(sums: Iterable[Sum], key: Callable[[Sum], str]) -> dict[str, list[Sum]]:
    groups = defaultdict(list)
    for one in sums:
        groups[key(one)].append(one)
    return dict(groups)


def _buckets(sums: Sequence[Sum], prices: Prices) -> list[Bucket]:
    groups = _grouped(sums, lambda one: one.bucket)
    buckets = []
    for name, meaning in BUCKETS.items():
        own = groups.get(name, [])
        totals, entries = add_up(own, prices), sum(one.entries for one in own)
        buckets.append(
            Bucket(
                name,
                totals.net,
                meaning.basis,
                meaning.part,
                meaning.label,
                meaning.formula,
                entries,
                totals.usd,
                totals.low,
                totals.high,
            )
        )
    return buckets


def _session(sums: Sequence[Sum], about: About, usage: Usage, prices: Prices) -> SessionSavings:
    totals, last = add_up(sums, prices), max(sums, key=lambda one: one.latest)
    share = totals.net / usage.total if usage.total else None
    return SessionSavings(
        last.session, about.client, last.model, about.title, last.day, totals, usage.total, share
    )


def _tools(sums: Sequence[Sum], offered: Mapping[str, int], prices: Prices) -> list[ToolSavings]:
    counted = (one for one in sums if BUCKETS[one.bucket].counts == "tokens")
    groups: dict[str, list[Sum]] = {name: [] for name in offered} | _grouped(counted, lambda one: one.tool)
    tools = [
        ToolSavings(
            name,
            # A call has one entry that is not an estimate, and any number that are.
            sum(one.entries for one in own if BUCKETS[one.bucket].part != "estimated"),
            add_up(own, prices),
            offered.get(name, 0),
        )
        for name, own in groups.items()
    ]
    return sorted(tools, key=lambda tool: (not tool.used, -tool.totals.net, tool.name))


def _reported(by_session: Mapping[str, Sequence[Sum]], usage: Mapping[str, Usage]) -> ReportedUsage | None:
    if not usage:
        return None
    total = Usage(*map(sum, zip(*map(msgspec.structs.astuple, usage.values()), strict=True)))
    saved = add_up(one for session in usage for one in by_session.get(session, ()))
    return ReportedUsage(len(usage), total, saved.net, saved.net / total.total, saved.low, saved.high)
