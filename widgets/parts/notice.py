"""What a view says when it has nothing to show. Each kind has its own symbol, colour and wording."""

from dataclasses import dataclass
from typing import Literal

from textual.app import App
from textual.content import Content

from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.parts.keys import key_now
from ctxdeck.widgets.parts.text import ACCENT, BAD, KEY, MUTED, WARNING, plain

Kind = Literal["empty", "loading", "no_match", "failed"]
STYLES: dict[Kind, tuple[str, str]] = {
    "empty": ("○", ACCENT),
    "loading": ("◌", MUTED),
    "no_match": ("∅", WARNING),
    "failed": ("✗", BAD),
}
MAX_WIDTH = 68
MAX_DETAIL_CHARS = 2000


@dataclass(frozen=True)
class Notice:
    kind: Kind
    title: str
    detail: str = ""
    keys: tuple[tuple[str, str], ...] = ()
    """Ways forward: a binding's id, and what it does."""

    def lines(self, app: App[None], width: int, height: int) -> list[Content]:
        """In the middle of the space."""
        block = self.block(app, width, height)
        indent = max(0, (width - max(line.rstrip().cell_length for line in block)) // 2)
        return [Content()] * ((height - len(block)) // 3) + [line.pad_left(indent) for line in block]

    def block(self, app: App[None], width: int, height: int) -> list[Content]:
        """When the space is tight, the gaps go first and the keys last."""
        symbol, colour = STYLES[self.kind]
        # With nothing to explain and nothing to do, an empty view should not draw the eye.
        style = MUTED if self.kind == "empty" and not (self.detail or self.keys) else f"bold {colour}"
        room = max(8, min(width - 2, MAX_WIDTH))
        title = plain(f"{symbol} {self.title}"[:MAX_DETAIL_CHARS], style).wrap(room)
        detail = plain(self.detail[:MAX_DETAIL_CHARS], MUTED).wrap(room) if self.detail else []
        names = [key_now(app, id) for id, _ in self.keys]
        keys = [
            Content.assemble((name.ljust(max(map(len, names))), KEY), "  ", plain(does))
            for name, (_, does) in zip(names, self.keys, strict=True)
        ]
        spare = height - len(title) - len(keys)
        gap = [Content()] if keys and spare > len(detail) else []
        return [*title, *detail[: max(0, spare)], *gap, *keys]


LOADING = Notice("loading", "Loading…")


def failure(error: EngineError, title: str = "That did not work") -> Notice:
    return Notice("failed", title, error.message, (("refresh", "try again"), ("copy", "copy this message")))
