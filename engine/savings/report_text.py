"""Reports as plain text."""

import textwrap
import time
from collections.abc import Iterator, Sequence

from ctxdeck.engine.api.savings import (
    Entries,
    Savings,
    dollars,
    period_name,
    price_text,
    signed,
    usage_text,
    worth_text,
)
from ctxdeck.engine.api.text import counted

WIDTH = 80
SESSIONS_SHOWN = 8
TITLE_CHARS = 28
STEPS = "▁▂▃▄▅▆▇█"


def savings_text(report: Savings, *, all_projects: bool, session: str | None) -> str:
    scope = f"{'all projects' if all_projects else 'this project'}, {period_name(report.days)}"
    problems = [f"Left out: {one.problem}" for one in report.projects if one.problem]
    if not report.session_count:
        nothing = f"Nothing is booked for {scope}. Only an agent's calls count; `ctxdeck setup` connects one."
        return "\n".join([nothing, *problems])
    blocks = [
        [
            f"Net {signed(report.net_tokens)} tokens, {worth_text(report)} ({scope})",
            *_headline(report, session),
        ],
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


def _headline(report: Savings, session: str | None) -> Iterator[str]:
    totals = report.totals
    yield f"  = {signed(totals.measured)} measured, {signed(totals.estimated)} estimated, {signed(totals.costs)} costs"
    yield f"Without the estimates: {signed(totals.measured + totals.costs)}"
    yield from (f"This session: {signed(one.totals.net)}" for one in report.sessions if one.id == session)
    if report.reported:
        yield from _wrapped(usage_text(report.reported))


def _buckets(report: Savings) -> list[str]:
    rows = [
        (
            one.label,
            "cost" if one.part == "costs" else one.basis,
            f"{one.entries:,}",
            signed(one.tokens),
            dollars(one.usd),
        )
        for one in report.buckets
        if one.entries
    ]
    return _table(("Bucket", "Kind", "Entries", "Tokens", "Dollars"), rows, left=2)


def _trend(report: Savings) -> list[str]:
    nets = [day.totals.net for day in report.trend]
    best = max(nets)
    marks = "".join(STEPS[net * (len(STEPS) - 1) // best] if net > 0 else "-" if net else "·" for net in nets)
    return [f"Last {len(nets)} days  {marks}  {signed(sum(nets))}" + "  (-: a loss)" * (min(nets) < 0)]


def _projects(report: Savings) -> list[str]:
    rows = [
        (one.root, signed(one.totals.net), dollars(one.totals.usd))
        for one in report.projects
        if not one.problem
    ]
    return _table(("Project", "Net", "Dollars"), rows, left=1)


def _sessions(report: Savings) -> list[str]:
    rows = [
        (
            " ".join((one.title or one.id).split())[:TITLE_CHARS],
            one.last_day,
            signed(one.totals.net),
            dollars(one.totals.usd),
            "" if one.share is None else f"{one.share:+.1%}",
        )
        for one in report.sessions[:SESSIONS_SHOWN]
    ]
    more = report.session_count - len(rows)
    table = _table(("Session", "Day", "Net", "Dollars", "Of usage"), rows, left=2)
    return table + [f"[{counted(more, 'earlier session')}: see --json]"] * bool(more)


def _tools(report: Savings) -> list[str]:
    used = [one for one in report.tools if one.used]
    rows = [(one.name, f"{one.calls:,}", signed(one.totals.net), dollars(one.totals.usd)) for one in used]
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
