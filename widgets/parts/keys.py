"""Bindings with stable ids, from which the footer, the help, the palette and the manual are all built."""

from collections.abc import Mapping
from typing import Protocol, cast

from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import format_key
from textual.widgets import Input

DEFAULT_KEYS: dict[str, str] = {}
"""Keys by id, of every binding declared so far."""
# Textual would draw these as symbols.
SPELT_OUT = ("space", "enter", "tab", "backspace")


class _HasKeys(Protocol):
    remapped: Mapping[str, str]


def bind(id: str, keys: str, action: str, label: str, about: str, *, show: bool = True) -> Binding:
    """`id` is what `[ui.keys]` remaps, `about` a line for the help, and `label` a word for the footer, or ""."""
    DEFAULT_KEYS.setdefault(id, keys)
    return Binding(keys, action, label, show=show, tooltip=about, id=id)


def declared(*classes: type[DOMNode]) -> list[Binding]:
    """Our bindings on these classes and their bases. A subclass's come first, and hide any on their keys."""
    found: dict[str, Binding] = {}
    for node_class in classes:
        taken: set[str] = set()
        for base in node_class.__mro__:
            ours = [each for each in vars(base).get("BINDINGS", ()) if isinstance(each, Binding) and each.id]
            for binding in ours:
                if binding.id and binding.key.split(",")[0] not in taken:
                    found.setdefault(binding.id, binding)
            taken.update(key for binding in ours for key in binding.key.split(","))
    return list(found.values())


def key_name(key: str) -> str:
    key = key.strip()
    return key if "+" in key[1:] or key in SPELT_OUT else "esc" if key == "escape" else format_key(key)


def is_typed(name: str) -> bool:
    """Whether a text box would take the key of this name for text."""
    return name == "space" or (len(name) == 1 and name not in "↑↓←→")


def key_names(keys: str) -> list[str]:
    return [key_name(key) for key in keys.split(",")]


def keys_for(app: App[None], id: str) -> list[str]:
    """The keys that are in force for a binding, as people write them."""
    return key_names(cast(_HasKeys, app).remapped.get(id) or DEFAULT_KEYS.get(id, id))


def key_now(app: App[None], id: str) -> str:
    """The keys to press from where the focus is: a letter works only outside a text box."""
    names = keys_for(app, id)
    if not isinstance(app.focused, Input):
        return names[0]
    # The first press of `back` only leaves the box.
    direct = (name for name in names if not is_typed(name) and id != "back")
    return next(direct, f"{keys_for(app, 'back')[0]} {names[0]}")


def label_now(node: DOMNode, binding: Binding) -> str:
    """A binding's word in the footer, or "". A node's `label_for` method may choose it for the moment."""
    choose = getattr(node, "label_for", None)
    return (choose(binding.id) if choose else "") or binding.description * binding.show


def why_not(node: DOMNode, action: str) -> str:
    """Why an action is unavailable just now, if its node has a `why_not` method that says so."""
    explain = getattr(node, "why_not", None)
    return explain(action.partition("(")[0]) if explain else ""
