"""Rewrites the key tables in docs/tui.md from the real bindings: `python -m tests.tui.manual`."""

import importlib
import pkgutil
from pathlib import Path

from textual.dom import DOMNode

import ctxdeck.app.tui
import ctxdeck.widgets
from ctxdeck.app.tui.app import CtxdeckApp
from ctxdeck.app.tui.main_screen import MainScreen
from ctxdeck.app.tui.menus import own_bindings
from ctxdeck.app.tui.panes import PANES
from ctxdeck.widgets.parts.dialogs import Dialog
from ctxdeck.widgets.parts.keys import declared, key_names
from ctxdeck.widgets.parts.pane import Pane

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tui.md"
MARK = "<!-- The rest is written by `python -m tests.tui.manual`. -->\n"


def node_classes():
    """Every widget and screen of ours."""
    for package in (ctxdeck.widgets, ctxdeck.app.tui):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for value in vars(importlib.import_module(found.name)).values():
                if isinstance(value, type) and issubclass(value, DOMNode) and value.__module__ == found.name:
                    yield value


def _table(title, bindings, about=""):
    rows = [
        f"| {' '.join(f'`{key}`' for key in key_names(binding.key))} | {binding.tooltip} | `{binding.id}` |"
        for binding in bindings
    ]
    return [
        f"### {title}",
        "",
        *([about, ""] if about else []),
        "| Keys | Does | Id |",
        "|---|---|---|",
        *rows,
        "",
    ]


def page():
    classes = list(node_classes())
    dialogs = [each for each in classes if issubclass(each, Dialog)]
    views = [each for each in classes if not issubclass(each, Dialog | Pane | MainScreen | CtxdeckApp)]
    lines = _table("Everywhere", [*(spec.binding for spec in PANES), *declared(MainScreen, CtxdeckApp)])
    lines += _table("Every pane", declared(Pane))
    for spec in PANES:
        lines += _table(spec.title, own_bindings(spec.load()), spec.load().ABOUT)
    lines += _table("Lists, views and text boxes", declared(*views))
    lines += _table("Dialogs", declared(*dialogs))
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n" + "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
