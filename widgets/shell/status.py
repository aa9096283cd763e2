"""The tabs at the top and the status line at the bottom."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from ctxdeck.engine.api.index import Estimate, IndexStatus
from ctxdeck.engine.api.review import Attention
from ctxdeck.engine.api.sessions import Session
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
MIN_SPACED_CELLS = 46
MAX_AGENT_CELLS = 26


@dataclass(frozen=True)
class Overview:
    """What the status line says."""

    root: str = ""
    index: IndexStatus | None = None
    trouble: str = ""
    """Two or three words on why the engine gives no status."""
    live: Sequence[Session] = ()
    waiting: int = 0
    attention: Attention = field(default_factory=Attention)
    wired: bool = True
    """Whether any agent is set up to use ctxdeck."""

    @property
    def agents(self) -> tuple[str, ...]:
        live = {session.id for session in self.live}
        return tuple(session.client or "agent" for session in self.live if session.parent not in live)

    @property
    def to_answer(self) -> int:
        """Proposals, and the owner's decisions whose code has changed."""
        return self.waiting + len(self.attention.drifted)

    @property
    def breaches(self) -> int:
        return len(self.attention.breaches) + self.attention.more_breaches

    @property
    def flag(self) -> str:
        """For the terminal's title."""
        breaches = counted(self.breaches, "breach", "breaches") if self.breaches else ""
        waiting = f"{counted(self.to_answer, 'decision')} waiting" if self.to_answer else ""
        return ", ".join(filter(None, (breaches, waiting)))

    @property
    def content(self) -> object:
        """Differs whenever the same question about the code might get another answer."""
        index = self.index
        if index is None:
            return None
        progress = None if index.files else (index.progress, index.pause, index.error)
        return index.pid, index.revision, index.state, index.vector_state, progress

    @property
    def needs_setup(self) -> bool:
        return not (self.agents or self.wired)

    @property
    def net_tokens(self) -> int:
        return self.index.net_tokens if self.index else 0


class Tabs(Widget):
    ALLOW_SELECT = False
    current = reactive("")
    counts: reactive[dict[str, int]] = reactive(dict)
    """By pane, of what waits there."""

    def __init__(self, panes: Sequence[PaneSpec]) -> None:
        super().__init__()
        self._panes = panes

    def render(self) -> Content:
        brand = Content.styled(" ctxdeck ", f"bold {ACCENT}")
        roomy, tight = (Content().join(self._tab(pane, gap) for pane in self._panes) for gap in (" ", ""))
        fitting = (line for line in (brand + roomy, roomy, tight) if line.cell_length <= self.size.width)
        return next(fitting, None) or Content().join(
            self._tab(pane, " " * (self.size.width >= MIN_SPACED_CELLS), titled=pane.name == self.current)
            for pane in self._panes
        )

    def _tab(self, pane: PaneSpec, gap: str, *, titled: bool = True) -> Content:
        current, count = pane.name == self.current, self.counts.get(pane.name)
        tab = Content.assemble(
            gap,
            ("▸" if current else " ", ACCENT),
            one_line(keys_for(self.app, pane.binding.id or "")[0], KEY),
            (f" {pane.title}" if titled else "", "bold" if current else MUTED),
            (f"({count})" if count else "", f"bold {WARNING if pane.name == 'memory' else BAD}"),
            gap,
        )
        return clickable(tab.stylize_before("on $primary 20%") if current else tab, pane.binding.action)


class StatusLine(Widget):
    """Always holds all its facts: it shortens their wording, and then the project's name, to fit."""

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
    waiting = f"{now.to_answer if brief else counted(now.to_answer, 'decision')} waiting"
    breaches = f"✗ {now.breaches if brief else counted(now.breaches, 'breach', 'breaches')}" * bool(
        now.breaches
    )
    return [
        clickable(_freshness(now, brief), "show_pane('index')"),
        clickable(agents, "setup" if now.needs_setup else "show_pane('home')"),
        clickable(Content.styled(breaches, f"bold {BAD}"), "show_pane('home')"),
        clickable(
            Content.styled(waiting, f"bold {WARNING}" if now.to_answer else MUTED), "show_pane('memory')"
        ),
        clickable(_savings(now, brief), "show_pane('savings')"),
    ]


def _savings(now: Overview, brief: bool) -> Content:
    estimate = now.index.estimate if now.index else Estimate()
    known = now.net_tokens - estimate.tokens
    measured, low, high = ("+" * (n > 0) + short_number(n) for n in (known, estimate.low, estimate.high))
    tint = GOOD if known + estimate.low > 0 else MUTED
    if low == high:
        return Content.styled(f"net {measured}{'' if brief else ' tokens'}", tint)
    sure, unsure = (" est ", f"{low}…{high}") if brief else (" known, ", f"{low} to {high} estimated")
    return Content.assemble((measured, tint if known > 0 else MUTED), (sure, MUTED), (unsure, tint))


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
