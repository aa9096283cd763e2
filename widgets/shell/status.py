"""The tabs at the top and the status line at the bottom."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from ctxdeck.engine.api.index import IndexStatus
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts.keys import keys_for
from ctxdeck.widgets.parts.text import (
    ACCENT,
    BAD,
    GOOD,
    KEY,
    MUTED,
    WARNING,
    clickable,
    fitted,
    joined,
    one_line,
    short_number,
)
from ctxdeck.widgets.shell.spec import PaneSpec

MIN_PLACE_CELLS = 18
MAX_AGENT_CELLS = 26


@dataclass(frozen=True)
class Overview:
    """What the status line says."""

    root: str = ""
    index: IndexStatus | None = None
    trouble: str = ""
    """Two or three words on why the engine gives no status."""
    agents: tuple[str, ...] = ()
    waiting: int = 0
    wired: bool = True
    """Whether any agent is set up to use ctxdeck."""

    @property
    def needs_setup(self) -> bool:
        return not (self.agents or self.wired)

    @property
    def net_tokens(self) -> int:
        return self.index.net_tokens if self.index else 0


class Tabs(Widget):
    ALLOW_SELECT = False
    current = reactive("")
    waiting = reactive(0)

    def __init__(self, panes: Sequence[PaneSpec]) -> None:
        super().__init__()
        self._panes = panes

    def render(self) -> Content:
        brand = Content.styled(" ctxdeck ", f"bold {ACCENT}")
        roomy, tight = (Content().join(self._tab(pane, gap) for pane in self._panes) for gap in (" ", ""))
        fitting = (line for line in (brand + roomy, roomy, tight) if line.cell_length <= self.size.width)
        return next(fitting, None) or Content().join(
            self._tab(pane, "", titled=pane.name == self.current) for pane in self._panes
        )

    def _tab(self, pane: PaneSpec, gap: str, *, titled: bool = True) -> Content:
        current = pane.name == self.current
        tab = Content.assemble(
            gap,
            ("▸" if current else " ", ACCENT),
            one_line(keys_for(self.app, f"pane_{pane.name}")[0], KEY),
            (f" {pane.title}" if titled else "", "bold" if current else MUTED),
            (f"({self.waiting})" if pane.name == "memory" and self.waiting else "", f"bold {WARNING}"),
            gap,
        )
        return clickable(tab.stylize_before("on $primary 20%") if current else tab, pane.binding.action)


class StatusLine(Widget):
    """Always holds all five facts: it shortens their wording, and then the project's name, to fit."""

    ALLOW_SELECT = False
    overview = reactive(Overview())

    def render(self) -> Content:
        now, width = self.overview, self.size.width - 2
        place = one_line(os.path.basename(now.root) or now.root, "bold")
        if now.index and now.index.branch:
            place += one_line(f"@{now.index.branch}", MUTED)
        for brief, separator in ((False, "  ·  "), (False, " · "), (True, " · "), (True, " ")):
            facts = joined(_facts(now, brief), separator)
            if facts.cell_length + min(place.cell_length, MIN_PLACE_CELLS) + len(separator) <= width:
                break
        place = clickable(fitted(place, width - facts.cell_length - 1), "switch_project")
        return Content.assemble(" ", place, " ", facts)


def _facts(now: Overview, brief: bool) -> list[Content]:
    count = len(now.agents)
    names = counted(count, "agent") if count > (0 if brief else 2) else ", ".join(now.agents)
    agents = one_line(names or "no agent", ACCENT if count else MUTED).truncate(
        MAX_AGENT_CELLS, ellipsis=True
    )
    waiting = f"{now.waiting if brief else counted(now.waiting, 'decision')} waiting"
    net = f"net {'+' * (now.net_tokens > 0)}{short_number(now.net_tokens)}{'' if brief else ' tokens'}"
    return [
        clickable(_freshness(now, brief), "show_pane('index')"),
        clickable(agents, "setup" if now.needs_setup else "show_pane('sessions')"),
        clickable(
            Content.styled(waiting, f"bold {WARNING}" if now.waiting else MUTED), "show_pane('memory')"
        ),
        clickable(Content.styled(net, GOOD if now.net_tokens > 0 else MUTED), "show_pane('savings')"),
    ]


def _freshness(now: Overview, brief: bool) -> Content:
    index = now.index
    if now.trouble:
        return Content.styled(f"✗ {now.trouble}", f"bold {BAD}")
    if index is None:
        return Content.styled("◌ starting", MUTED)
    if index.state == "failed":
        return Content.styled("✗ index failed", f"bold {BAD}")
    if index.state == "indexing":
        share = f" {index.progress.done * 100 // index.progress.total}%" if index.progress.total else ""
        return Content.styled("◐ queued" if index.progress.queued else f"◐ indexing{share}", WARNING)
    if index.state != "ready":
        return Content.styled("○ may be stale" if index.files else "○ no index", WARNING)
    fresh = Content.styled("● fresh", GOOD)
    if index.vector_state == "embedding" and index.vectors_pending and not brief:
        share = f"{index.vectors * 100 // (index.vectors + index.vectors_pending)}%"
        return fresh + Content.styled(f", vectors {share}", MUTED)
    return fresh
