"""Turning anything into text that is safe to draw. Textual reads a bare string as markup; these never do."""

from collections.abc import Iterable
from typing import Literal

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from ctxdeck.engine.api.text import printable

MUTED = "$foreground 65%"
FAINT = "$foreground 40%"
GOOD = "$text-success"
WARNING = "$text-warning"
BAD = "$text-error"
ACCENT = "$text-primary"
KEY = "bold $text-accent"
MATCH = "bold $foreground on $warning 30%"

ACTION = "action"
"""The key, in a style's meta, of the action that a click runs."""
TAB_SIZE = 4
MAX_LINE_CHARS = 1000

Align = Literal["left", "right", "path"]
"""`path` aligns left, but gives up its start when it must be cut."""


def visible(text: str) -> str:
    """Control characters as escapes, tabs as spaces."""
    return printable(text.replace("\r\n", "\n")).expandtabs(TAB_SIZE)


def plain(text: str, style: str = "") -> Content:
    """Any text, over as many lines as it has."""
    return Content.styled(visible(text), style) if style else Content(visible(text))


def one_line(text: str, style: str = "") -> Content:
    """Any text, on one line."""
    return plain(text[:MAX_LINE_CHARS].replace("\r\n", "\n").replace("\n", " ⏎ "), style)


def answer_text(text: str) -> Content:
    """An answer to an agent, word for word. Its places stand out, and its line numbers and remarks recede."""
    shown = plain(text).highlight_regex(r"(?m)^\S+:\d+(?:-\d+)?(?= |$).*", style=ACCENT)
    return shown.highlight_regex(r"(?m)^\d+(?= |$)", style=FAINT).highlight_regex(
        r"(?m)^\[.*\]$", style=MUTED
    )


def joined(parts: Iterable[Content | str], separator: str = " · ") -> Content:
    """The parts that are not empty."""
    kept = [one_line(part) if isinstance(part, str) else part for part in parts if part]
    return Content.styled(separator, FAINT).join(kept)


def path_text(path: str, suffix: str = "") -> Content:
    """A path whose file name stands out from its folder."""
    folder, slash, name = path.rpartition("/")
    return Content.assemble(one_line(folder + slash, MUTED), one_line(name), one_line(suffix, MUTED))


class Clickable(Widget):
    """Runs the actions of the `clickable` text in it."""

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get(ACTION):
            event.stop()
            await self.app.run_action(action, self)


def clickable(content: Content, action: str) -> Content:
    """Clicking it runs the action, on the enclosing pane or screen."""
    return content.stylize(Style.from_meta({ACTION: action}))


def choices(labels: Iterable[str], chosen: int, action: str) -> Content:
    """A row of tabs for a border's title. A click runs `action(number)`."""
    tabs = (
        Content.styled(f"▸{label}", f"bold {ACCENT}")
        if number == chosen
        else Content.styled(f" {label}", MUTED)
        for number, label in enumerate(labels)
    )
    return Content(" ").join(clickable(tab, f"{action}({number})") for number, tab in enumerate(tabs))


def fitted(content: Content, width: int, align: Align = "left") -> Content:
    """Exactly `width` cells, with an ellipsis where it was cut."""
    if width <= 0:
        return Content()
    if content.cell_length > width and align == "path":
        start = max(0, len(content) - width)
        while cell_len(content.plain[start:]) >= width:
            start += 1
        content = Content.styled("…", MUTED) + content[start:]
    elif content.cell_length > width:
        content = content.truncate(width, ellipsis=True)
    spare = width - content.cell_length
    return content.pad_left(spare) if align == "right" else content.pad_right(spare)


def spread(left: Content, right: Content, width: int) -> Content:
    """At the two ends of a line. `right` keeps at least a quarter of it, and is cut like a path."""
    right = fitted(right, min(right.cell_length, max(width // 4, width - left.cell_length - 2)), "path")
    gap = 2 if right else 0
    return fitted(left, width - right.cell_length - gap).pad_right(gap) + right


def bar(share: float, width: int, style: str = ACCENT) -> Content:
    """Any share above nothing leaves a mark."""
    whole, half = divmod(max(share > 0, round(min(max(share, 0), 1) * width * 2)), 2)
    return Content.styled(("━" * whole + "╸" * half).ljust(width)[:width], style)


def short_number(number: float) -> str:
    """At most five characters and a sign: 950, 12.3k, 4.5M."""
    for suffix in ("", "k", "M"):
        if abs(number) < 999.5:
            digits = 1 if suffix and abs(number) < 99.95 else 0
            return f"{number:.{digits}f}{suffix}"
        number /= 1000
    return f"{number:.1f}G"


def clipped(line: Content) -> Content:
    return line[:MAX_LINE_CHARS] + Content.styled("…", MUTED) if len(line) > MAX_LINE_CHARS else line
