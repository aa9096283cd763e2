"""The panes, in the order of their tabs."""

from ctxdeck.widgets.shell.spec import PaneSpec

PANES = (
    PaneSpec("home", "Home", "0", "ctxdeck.widgets.home.pane:HomePane", "pane_follow"),
    PaneSpec("index", "Index", "1", "ctxdeck.widgets.index.pane:IndexPane"),
    PaneSpec("search", "Search", "2", "ctxdeck.widgets.search.pane:SearchPane"),
    PaneSpec("sessions", "Sessions", "3", "ctxdeck.widgets.sessions.pane:SessionsPane"),
    PaneSpec("memory", "Memory", "4", "ctxdeck.widgets.memory.pane:MemoryPane"),
    PaneSpec("savings", "Savings", "5", "ctxdeck.widgets.savings.pane:SavingsPane"),
    PaneSpec("review", "Review", "6", "ctxdeck.widgets.review.pane:ReviewPane"),
)
