"""The tables by bucket, by session and by tool."""

from collections.abc import Sequence

from textual.content import Content

from ctxdeck.engine.api.savings import Bucket, SessionSavings, ToolSavings, dollars
from ctxdeck.widgets.parts.table import GAP, Column, Table
from ctxdeck.widgets.parts.text import FAINT, MUTED, WARNING, one_line, short_number
from ctxdeck.widgets.savings.charts import day_name
from ctxdeck.widgets.savings.figures import NET_FORMULA, PART_STYLES, Figure, amount_range, split_at_zero

Row = Bucket | SessionSavings | ToolSavings
RANGE_CELLS = 16


def figure_of(row: Row) -> Figure:
    if isinstance(row, Bucket):
        return Figure(row.label, (row.low, row.high), row.formula, {"bucket": row.name})
    if isinstance(row, SessionSavings):
        usage = f" Its client reported {row.usage:,} tokens of real usage." * bool(row.usage)
        return Figure(
            row.title or row.id,
            (row.totals.low, row.totals.high),
            NET_FORMULA + usage,
            {"session_id": row.id},
        )
    schema = f" Offering it costs about {row.schema_tokens:,} tokens a session, booked under tool schemas."
    formula = f"What {row.name} saved − the text that it sent." + schema * bool(row.schema_tokens)
    return Figure(row.name, (row.totals.low, row.totals.high), formula, {"tool": row.name})


def _dollars(usd: float | None, unsure: bool) -> Content:
    return Content.styled("~" * (unsure and usd is not None) + dollars(usd), MUTED)


class BucketBars(Table[Bucket]):
    """Savings run to the right of zero, and costs to the left."""

    def __init__(self, id: str) -> None:
        columns: Sequence[Column[Bucket]] = (
            Column("Bucket", lambda row: one_line(row.label, "" if row.entries else FAINT), 13),
            Column(
                "Kind",
                lambda row: one_line("cost" if row.part == "costs" else row.basis, MUTED),
                9,
                hide_below=70,
            ),
            Column("", self._bar),
            Column(
                "Tokens",
                lambda row: amount_range(row.low, row.high, short=True, tinted=False),
                RANGE_CELLS,
                "right",
            ),
            Column(
                "Dollars",
                lambda row: _dollars(row.usd, row.part == "estimated"),
                9,
                "right",
                hide_below=60,
            ),
        )
        super().__init__(columns, key=lambda row: row.name, id=id, classes="panel list")

    def _bar(self, bucket: Bucket) -> Content:
        width = self.scrollable_content_region.width
        beside = sum(one.width + GAP for one in self.columns if one.width and width >= one.hide_below)
        amounts = [row.tokens for row in self.rows if row]
        # The table has a margin on each side, and the axis takes a cell.
        below, step = split_at_zero(width - beside - 3, min(amounts), max(amounts))
        glyph, colour = PART_STYLES[bucket.part]
        bar = glyph * round(abs(bucket.tokens) / step)
        if bucket.tokens < 0:
            return Content.assemble(((bar or "▕").rjust(below), colour), ("│", FAINT))
        return Content.assemble(" " * below, ("│", FAINT), (bar or "▏" * (bucket.tokens > 0), colour))


def _net(row: SessionSavings | ToolSavings) -> Content:
    return amount_range(row.totals.low, row.totals.high, short=True)


def _worth(row: SessionSavings | ToolSavings) -> Content:
    is_idle = isinstance(row, ToolSavings) and not row.used
    return Content() if is_idle else _dollars(row.totals.usd, row.totals.low != row.totals.high)


def _tool_calls(tool: ToolSavings) -> Content:
    return Content(f"{tool.calls:,}") if tool.used else Content.styled("never", WARNING)


SESSION_COLUMNS: Sequence[Column[SessionSavings]] = (
    Column("Session", lambda row: row.title or row.id),
    Column("Agent", lambda row: one_line(row.client, MUTED), 11, hide_below=86),
    Column("Day", lambda row: one_line(day_name(row.last_day), MUTED), 6, "right", hide_below=62),
    Column("Net", _net, RANGE_CELLS, "right"),
    Column("Dollars", _worth, 9, "right", hide_below=50),
    Column(
        "Usage",
        lambda row: one_line(short_number(row.usage) * bool(row.usage), MUTED),
        6,
        "right",
        hide_below=70,
    ),
)
TOOL_COLUMNS: Sequence[Column[ToolSavings]] = (
    Column("Tool", lambda row: one_line(row.name, "" if row.used else MUTED)),
    Column("Calls", _tool_calls, 6, "right"),
    Column("Schema", lambda row: one_line(f"{row.schema_tokens or ''}", MUTED), 6, "right", hide_below=62),
    Column("Net", _net, RANGE_CELLS, "right"),
    Column("Dollars", _worth, 9, "right", hide_below=54),
)
