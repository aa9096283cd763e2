"""The dialogs that the main screen opens: help, palette, themes and projects."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.content import Content

from ctxdeck.app.tui.themes import theme_names
from ctxdeck.engine.api.index import KnownProject, ProjectList
from ctxdeck.engine.api.text import byte_size
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.keys import declared, keys_for
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.pane import Go, Jump, Pane
from ctxdeck.widgets.parts.text import GOOD, MUTED, WARNING, joined, one_line
from ctxdeck.widgets.shell.dialogs import Choice, Command, Help, Palette, entry
from ctxdeck.widgets.shell.spec import PaneSpec, ProjectChosen

NOT_IN_PALETTE = ("palette", "back", "next_panel", "previous_panel")


def own_bindings(pane: type[Pane]) -> list[Binding]:
    shared = declared(Pane)
    return [binding for binding in declared(pane) if binding not in shared]


def _project_title(project: KnownProject) -> Content:
    agents = one_line(f"● {', '.join(project.agents)}" if project.agents else "", GOOD)
    waiting = one_line(f"{project.waiting} waiting" if project.waiting else "", f"bold {WARNING}")
    return joined([project.name, agents, waiting, one_line(project.root, MUTED)], "  ")


@dataclass(frozen=True)
class Menus:
    screen: Linked
    specs: Mapping[str, PaneSpec]
    current: str
    go: Callable[[Go], Awaitable[None]]

    @property
    def _app(self) -> App[Any]:
        return self.screen.app

    def _pane(self, name: str = "") -> Pane:
        return self.screen.query_one(f"#{name or self.current}", Pane)

    def _global_bindings(self) -> list[Binding]:
        return [
            *(spec.binding for spec in self.specs.values()),
            *declared(type(self.screen), type(self._app)),
        ]

    def show_help(self) -> None:
        pane, title = type(self._pane()), self.specs[self.current].title
        own = own_bindings(pane)
        inner = declared(*(type(widget) for widget in self._pane().query("*")))
        sections = [
            (title, own),
            ("Every pane", [binding for binding in declared(pane) if binding not in own]),
            ("Lists, views and text boxes", inner),
            ("Everywhere", self._global_bindings()),
        ]
        self._app.push_screen(Help(title, pane.ABOUT, sections))

    def show_palette(self) -> None:

        async def run(choice: Choice | None) -> None:
            if isinstance(choice, Jump):
                await self.go(Go(choice.pane, choice.request))
            elif choice and choice.pane:
                if choice.pane != self.current:
                    await self._app.run_action(f"show_pane({choice.pane!r})", self.screen)
                if not await self._app.run_action(choice.action, self._pane(choice.pane)):
                    self._app.notify("That does not apply just now.", severity="warning")
            elif choice:
                await self._app.run_action(choice.action, self.screen)

        self._app.push_screen(Palette(list(self._commands()), list(self.specs.values())), run)

    def _commands(self) -> Iterator[Option[Choice]]:
        """This pane's actions, then the shell's, then the other panes'."""
        groups = [(self.current, declared(type(self._pane()))), ("", self._global_bindings())]
        groups += [
            (name, own_bindings(spec.load())) for name, spec in self.specs.items() if name != self.current
        ]
        for pane, bindings in groups:
            for binding in bindings:
                if binding.id and binding.id not in NOT_IN_PALETTE:
                    key = keys_for(self._app, binding.id)[0]
                    yield entry(Command(binding.action, pane), pane or "app", binding.tooltip, key)
        for name in theme_names(self._app):
            yield entry(Command(f"use_theme({name!r})"), "theme", name)

    def choose_theme(self) -> None:
        app, names, before = self._app, theme_names(self._app), self._app.theme

        def preview(name: str) -> None:
            app.theme = name

        options = [
            Option(name, one_line(name), "dark" if app.available_themes[name].dark else "light")
            for name in names
        ]
        picker = Picker(
            "Theme", options, start=names.index(before) if before in names else 0, preview=preview
        )
        app.push_screen(picker, lambda name: self.use_theme(name) if name else preview(before))

    def use_theme(self, name: str) -> None:
        self._app.theme = name
        self.screen.send("save_settings", {"values": {"ui.theme": name}}, object)

    def choose_project(self) -> None:

        def switch(root: str) -> None:
            try:
                self._app.post_message(ProjectChosen(Client(root), self.current))
            except EngineError as error:
                self.screen.complain(error)

        def offer(known: ProjectList) -> None:
            options = [
                Option(
                    each.root,
                    _project_title(each),
                    byte_size(each.index_bytes),
                )
                for each in sorted(known.projects, key=lambda each: (not each.agents, not each.waiting))
                if each.exists and each.root != self.screen.link.client.root
            ]
            if not options:
                self._app.notify("No other project is indexed yet. Run `ctxdeck` or `ctxdeck index` in one.")
            else:
                self.screen.open_dialog(Picker("Switch project", options), switch)

        self.screen.ask("list_projects", {}, ProjectList, offer)
