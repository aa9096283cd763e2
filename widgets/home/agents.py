"""The attached agents, and what each is doing."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.content import Content

from ctxdeck.engine.api.sessions import Event, Session
from ctxdeck.widgets.home.activity import event_cell
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.table import Column
from ctxdeck.widgets.parts.text import ACCENT, GOOD, MUTED, joined, one_line

NOT_WIRED = Notice("empty", "No agent is attached", keys=(("setup", "connect an agent"),))
NONE_RUNNING = Notice(
    "empty", "No agent is attached", "Start one in this folder.", (("setup", "connect another"),)
)


@dataclass(frozen=True)
class Agent:
    session: Session
    latest: Event | None
    is_subagent: bool
    elsewhere: str
    """The name of its worktree, if that is another."""


def agents_of(live: Sequence[Session], root: str, latest: Callable[[str], Event | None]) -> list[Agent]:
    """In the order in which they came, each with its subagents."""
    started = {session.id: session.started for session in live}
    return [
        Agent(
            session,
            latest(session.id),
            session.id.startswith(f"{session.parent}/") and session.parent in started,
            "" if session.worktree in ("", root) else os.path.basename(session.worktree),
        )
        for session in sorted(live, key=lambda each: (started.get(each.parent, each.started), each.started))
    ]


def _name(agent: Agent) -> Content:
    idle = agent.latest is None or agent.latest.kind == "reply"
    mark = Content.styled("○ ", MUTED) if idle else Content.styled("● ", GOOD)
    name = one_line("↳ subagent" if agent.is_subagent else agent.session.client or "agent", f"bold {ACCENT}")
    return mark + joined([name, one_line(agent.elsewhere and f"in {agent.elsewhere}", MUTED)], " ")


def _doing(agent: Agent) -> Content:
    if agent.latest is None:
        return one_line(agent.session.title or "waits for a prompt", MUTED)
    cell = event_cell(agent.latest)
    return cell[2:] if cell.plain.startswith("  ") else cell


AGENT_COLUMNS: list[Column[Agent]] = [
    Column("", _name),
    Column("", _doing, weight=2),
    Column("", lambda agent: one_line(clock.ago(agent.session.last_seen), MUTED), 10, "right", hide_below=60),
]
