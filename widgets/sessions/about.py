"""A session at a glance: who worked, what it cost, and which files it touched and holds."""

from textual.content import Content
from textual.widgets import Static

from ctxdeck.engine.api.context import LoadedFile, LoadedFiles
from ctxdeck.engine.api.sessions import Session, TouchedFile
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.pane import Go
from ctxdeck.widgets.parts.text import MUTED, joined, one_line, path_text
from ctxdeck.widgets.sessions.rendering import usage_text


class About(Static, Linked):
    session: Session | None = None
    touched: list[TouchedFile] = []
    loaded: list[LoadedFile] = []

    def show(self, session: Session, touched: list[TouchedFile]) -> None:
        def show_loaded(result: LoadedFiles) -> None:
            self.loaded = result.files
            self._draw(session)
            self.refresh_bindings()

        if self.session is None or self.session.id != session.id:
            self.loaded = []
        self.session, self.touched = session, touched
        self._draw(session)
        self.ask("loaded_context_files", {"session_id": session.id}, LoadedFiles, show_loaded, lambda _: None)

    def list_files(self) -> None:
        """All of both kinds. Choosing one shows it."""
        options = [Option(file.path, path_text(file.path), _origin(file)) for file in self.loaded]
        options += [
            Option(file.path, path_text(file.path), f"read {file.reads}×, edited {file.edits}×")
            for file in self.touched
        ]
        picker = Picker("Context files, and the files most touched", options)
        self.open_dialog(picker, lambda path: self.post_message(Go("search", {"path": path})))

    def _draw(self, session: Session) -> None:
        origin = [session.client, session.model, session.branch, "imported" if session.imported else ""]
        lines = [
            joined(one_line(part, MUTED) for part in origin if part),
            one_line(usage_text(session.usage), MUTED),
            _named(
                "Most touched", [f"{file.path}{' (edited)' if file.edits else ''}" for file in self.touched]
            ),
            _named("Context files", [file.path for file in self.loaded]),
        ]
        self.display = any(lines)
        self.update(Content("\n").join(filter(None, lines)))


def _named(title: str, names: list[str]) -> Content:
    return one_line(f"{title} ", MUTED) + one_line(", ".join(names)) if names else Content()


def _origin(file: LoadedFile) -> str:
    return f"context, from {file.by}{'' if file.current else ', changed since'}"
