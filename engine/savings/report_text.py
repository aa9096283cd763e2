"""Reports as plain text."""

import textwrap
import time
from collections.abc import Iterator, Sequence

from ctxdeck.engine.api.savings import (
    Entries,
    Savings,
    Totals,
    calls_text,
    dollars,
    period_name,
    price_text,
    signed,
    signed_range,
    usage_text,
    worth_text,
)
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.api.token_use import TokenUse
from ctxdeck.engine.savings.buckets import BUCKETS

WIDTH = 80
SESSIONS_SHOWN = 8
TITLE_CHARS = 24
CALL_CHARS = 60
STEPS = "▁▂▃▄▅▆▇█"


def savings_text(report: Savings, *, all_projects: bool, session: str | None) -> str:
    scope = f"{'all projects' if all_projects else 'this project'}, {period_name(report.days)}"
    problems = [f"Left out: {one.problem}" for one in report.projects if one.problem]
    if not report.session_count:
        nothing = f"Nothing is booked for {scope}. Only an agent's calls count; `ctxdeck setup` connects one."
        return "\n".join([nothing, *problems])
    blocks = [
        list(_headline(report, scope, session)),
        _buckets(report),
        _trend(report),
        _projects(report) + problems,
        _sessions(report),
        _tools(report),
        _wrapped(f"Baseline: {report.baseline}"),
        _wrapped(f"Prices: {'; '.join(map(price_text, report.prices))}. {report.pricing}"),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def entries_text(listing: Entries, offset: int) -> str:
    lines = [f"{counted(listing.total, 'entry', 'entries')}, {signed(listing.tokens)} tokens."]
    for entry in listing.entries:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.at))
        lines.append(f"{when} {entry.bucket} {f'{entry.tool} {entry.path}'.strip()}: {entry.formula}")
    if (shown := offset + len(listing.entries)) < listing.total:
        lines.append(f"[earlier ones: offset={shown}]")
    return "\n".join(lines)


def token_use_text(use: TokenUse) -> str:
    if use.session is None:
        return "No session is recorded yet."
    rows = [
        (one.label, f"{one.calls:,}", f"{one.tokens:,}", f"{one.tokens / max(1, use.tokens):.0%}")
        for one in use.kinds
    ]
    calls = [(f"{one.name} {one.summary}"[:CALL_CHARS], str(one.id), f"{one.tokens:,}") for one in use.calls]
    blocks = [
        [
            f"{use.session.title or use.session.id}: the model was given {counted(use.tokens, 'token')} to read"
        ],
        _table(("Kind", "Calls", "Tokens", "Share"), rows, left=1),
        [f"{use.enough} of {counted(use.searches, 'search', 'searches')} needed no further read."][
            : use.searches
        ],
        _table(("Call", "Event", "Tokens"), calls, left=1),
        [line for one in (*use.kinds, *use.selections) for line in _wrapped(one.advice)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _headline(report: Savings, scope: str, session: str | None) -> Iterator[str]:
    totals = report.totals
    yield f"Known      {signed(totals.known)} tokens: {signed(totals.measured)} measured, {signed(totals.costs)} costs"
    if totals.low != totals.high:
        calls = calls_text(totals.calls)
        yield f"Estimated  {signed_range(*totals.estimate_range)} tokens" + f", {calls}" * bool(calls)
    yield f"Net        {signed_range(totals.low, totals.high)} tokens, {worth_text(report)} ({scope})"
    yield from (f"This session: {_net(one.totals)}" for one in report.sessions if one.id == session)
    if report.reported:
        yield from _wrapped(usage_text(report.reported))


def _net(totals: Totals) -> str:
    return signed_range(totals.low, totals.high)


def _buckets(report: Savings) -> list[str]:
    rows = [
        (
            one.label,
            "cost" if one.part == "costs" else one.basis,
            f"{one.entries:,}",
            signed_range(one.low, one.high) if BUCKETS[one.name].counts == "tokens" else "",
            "not counted" if BUCKETS[one.name].counts == "nothing" else dollars(one.usd),
        )
        for one in report.buckets
        if one.entries
    ]
    return _table(("Bucket", "Kind", "Entries", "Tokens", "Dollars"), rows, left=2)


def _trend(report: Savings) -> list[str]:
    nets = [day.totals.low for day in report.trend]
    best = max(nets)
    marks = "".join(STEPS[net * (len(STEPS) - 1) // best] if net > 0 else "-" if net else "·" for net in nets)
    return [f"Low end, last {len(nets)} days  {marks}" + "  (-: a loss)" * (min(nets) < 0)]


def _projects(report: Savings) -> list[str]:
    rows = [
        (one.root, _net(one.totals), dollars(one.totals.usd)) for one in report.projects if not one.problem
    ]
    return _table(("Project", "Net", "Dollars"), rows, left=1)


def _sessions(report: Savings) -> list[str]:
    rows = [
        (
            " ".join((one.title or one.id).split())[:TITLE_CHARS],
            one.last_day,
            _net(one.totals),
            dollars(one.totals.usd),
            f"{one.usage:,}" if one.usage else "",
        )
        for one in report.sessions[:SESSIONS_SHOWN]
    ]
    more = report.session_count - len(rows)
    table = _table(("Session", "Day", "Net", "Dollars", "Real usage"), rows, left=2)
    return table + [f"[{counted(more, 'earlier session')}: see --json]"] * bool(more)


def _tools(report: Savings) -> list[str]:
    used = [one for one in report.tools if one.used]
    rows = [(one.name, f"{one.calls:,}", _net(one.totals), dollars(one.totals.usd)) for one in used]
    lines = _table(("Tool", "Calls", "Net", "Dollars"), rows, left=1)
    if idle := [one for one in report.tools if not one.used]:
        cost = counted(sum(one.schema_tokens for one in idle), "token")
        lines += _wrapped(f"Never used ({cost} of schema a session): {', '.join(one.name for one in idle)}")
    return lines


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]], *, left: int) -> list[str]:
    """The first `left` columns hold words, and the rest numbers."""
    if not rows:
        return []
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    return [
        "  ".join(f"{cell:{'<' if at < left else '>'}{widths[at]}}" for at, cell in enumerate(row)).rstrip()
        for row in (titles, *rows)
    ]


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
