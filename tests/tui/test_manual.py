from collections import defaultdict

from ctxdeck.app.tui.app import CtxdeckApp
from ctxdeck.app.tui.main_screen import MainScreen
from ctxdeck.app.tui.panes import PANES
from ctxdeck.widgets.parts.keys import declared
from ctxdeck.widgets.parts.table import Table
from tests.tui import manual

# Terminals send these as Enter, Backspace, Tab and Escape.
AMBIGUOUS = {"ctrl+m", "ctrl+j", "ctrl+h", "ctrl+i", "ctrl+left_square_bracket"}


def test_the_key_tables_are_current():
    assert manual.PAGE.read_text() == manual.page(), "run `python -m tests.tui.manual`"


def test_every_binding_has_an_id_that_means_the_same_keys_everywhere():
    keys = defaultdict(set)
    for node_class in manual.node_classes():
        for binding in vars(node_class).get("BINDINGS", ()):
            assert binding.id.isidentifier() and binding.tooltip, binding
            assert not AMBIGUOUS.intersection(binding.key.split(",")), binding
            keys[binding.id].add(binding.key)
    assert len(keys) > 40
    assert {id: found for id, found in keys.items() if len(found) > 1} == {}


def test_no_pane_takes_a_key_that_works_everywhere():
    shell = [*(spec.binding for spec in PANES), *declared(MainScreen, CtxdeckApp, Table)]
    reserved = {key for binding in shell for key in binding.key.split(",")}
    for spec in PANES:
        own = [key for binding in declared(spec.load()) for key in binding.key.split(",")]
        assert not reserved.intersection(own), spec.name
