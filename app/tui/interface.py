"""The `[ui]` settings: which of them can be used, and what to say about the rest."""

from collections.abc import Sequence

from ctxdeck.app.tui.main_screen import MainScreen
from ctxdeck.engine.api.settings import Interface
from ctxdeck.widgets.parts.keys import DEFAULT_KEYS, declared, key_names
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.shell.spec import PaneSpec


def usable_keys(interface: Interface) -> dict[str, str]:
    tidy = {
        id: ",".join(filter(None, map(str.strip, keys.split(",")))) for id, keys in interface.keys.items()
    }
    return {id: keys for id, keys in tidy.items() if keys}


def complaints(interface: Interface, themes: Sequence[str], panes: Sequence[PaneSpec]) -> list[str]:
    from ctxdeck.app.tui import menus  # noqa: F401  (its dialogs declare ids too)
    from ctxdeck.engine.api.suggest import did_you_mean

    found = []
    if interface.theme not in themes:
        found.append(
            f"ui.theme: there is no theme `{interface.theme}`.{did_you_mean(interface.theme, themes)}"
        )
    if not interface.keys:
        return found
    remapped = usable_keys(interface)
    shell = [*(pane.binding for pane in panes), *declared(MainScreen, Table)]
    together = [[binding.id or "" for binding in (*shell, *declared(pane.load()))] for pane in panes]
    for id in interface.keys:
        if id not in DEFAULT_KEYS:
            found.append(f"ui.keys: there is no binding `{id}`.{did_you_mean(id, DEFAULT_KEYS)}")
        elif id not in remapped:
            found.append(f"ui.keys: `{id}` names no key. Write a comma as `comma`.")
        else:
            keys = set(key_names(remapped[id]))
            near = {other for ids in together if id in ids for other in ids} - {id}
            found += [
                f"ui.keys: `{id}` and `{other}` are both on {key}. Give `{other}` another key."
                for other in sorted(near)
                for key in keys.intersection(key_names(remapped.get(other, DEFAULT_KEYS[other])))
            ]
    return found
