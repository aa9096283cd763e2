"""The panes, in the order of their tabs."""

from ctxdeck.widgets.shell.spec import PaneSpec

PANES = (
    PaneSpec("index", "Index", "1", "ctxdeck.widgets.index.pane:IndexPane"),
    PaneSpec("search", "Search", "2", "ctxdeck.widgets.search.pane:SearchPane"),
)
