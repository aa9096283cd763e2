"""How the shell knows a pane without importing it."""

import pkgutil
from dataclasses import dataclass

from textual.binding import Binding
from textual.message import Message

from ctxdeck.engine.client import Client
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.pane import Pane


@dataclass(frozen=True)
class PaneSpec:
    name: str
    """Also the name of its style sheet."""
    title: str
    key: str
    location: str
    """`module:Class`, imported when first needed."""
    key_id: str = ""
    """For `[ui.keys]`. By default, `pane_` and the name."""

    def load(self) -> type[Pane]:
        pane: type[Pane] = pkgutil.resolve_name(self.location)
        return pane

    @property
    def binding(self) -> Binding:
        about = f"Go to {self.title}"
        return bind(
            self.key_id or f"pane_{self.name}",
            self.key,
            f"show_pane({self.name!r})",
            self.title,
            about,
            show=False,
        )


@dataclass
class ProjectChosen(Message):
    client: Client
    pane: str
