"""Bindings with stable ids, from which the help, the palette and the manual are built, and the footer."""

from collections.abc import Mapping
from typing import Protocol, cast

from textual import events
from textual.app import App
from textual.binding import ActiveBinding, Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.keys import format_key
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Input

from ctxdeck.widgets.parts.text import FAINT, KEY, MUTED, one_line

DEFAULT_KEYS: dict[str, str] = {}
"""Keys by id, of every binding declared so far."""
# Textual would draw these as symbols.
SPELT_OUT = ("space", "enter", "tab", "backspace")
PINNED = ("palette", "help")
"""Kept at the right end, from last to first as room allows."""
ROOM_FOR_PALETTE = 76
KEY_META = "key"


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


class KeyBar(Widget):
    """Shows the focused widget's keys first. Those that do not fit are left to the help."""

    ALLOW_SELECT = False

    _drawn = Content()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)

    def _update(self, _: object) -> None:
        """Most moves of a cursor change nothing here, and need not cost a frame."""
        if not self._line().is_same(self._drawn):
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get(KEY_META):
            event.stop()
            self.app.post_message(events.Key(key, None))

    def render(self) -> Content:
        self._drawn = self._line()
        return self._drawn

    def _line(self) -> Content:
        shown: dict[str, ActiveBinding] = {}
        for active in self.screen.active_bindings.values():
            id = active.binding.id
            if not id or not label_now(active.node, active.binding):
                continue
            # Of a binding's keys, name the one that was listed first.
            if id not in shown or key_name(active.binding.key) == keys_for(self.app, id)[0]:
                shown[id] = active
        pinned = [_entry(shown.pop(id)) for id in PINNED if id in shown]
        right = Content().join(pinned if self.size.width >= ROOM_FOR_PALETTE else pinned[-1:])
        room = self.size.width - right.cell_length
        left = Content()
        # The way out of a text box comes first, then the pane's own keys, then those that all panes share.
        for active in sorted(shown.values(), key=_rank):
            if left.cell_length + (entry := _entry(active)).cell_length <= room:
                left += entry
        return left.pad_right(room - left.cell_length) + right


def _rank(active: ActiveBinding) -> int:
    return {"back": -1, "left": 1, "right": 1, "edit": 1, "copy": 1, "full_screen": 2, "quit": 2}.get(
        active.binding.id or "", 0
    )


def _entry(active: ActiveBinding) -> Content:
    binding = active.binding
    available = active.enabled and not why_not(active.node, binding.action)
    entry = Content.assemble(
        one_line(f" {key_name(binding.key)} ", KEY if available else FAINT),
        (f"{label_now(active.node, binding)} ", MUTED if available else f"italic {FAINT}"),
    )
    return entry.stylize(Style.from_meta({KEY_META: binding.key}))
