"""The keys that matter right now, on one line of any width."""

from textual import events
from textual.binding import ActiveBinding
from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from ctxdeck.widgets.parts.keys import key_name, keys_for, label_now, why_not
from ctxdeck.widgets.parts.text import FAINT, KEY, MUTED, one_line

PINNED = ("palette", "help")
"""Kept at the right end, from last to first as room allows."""
ROOM_FOR_PALETTE = 76
KEY_META = "key"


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
