"""The dialogs that the main screen opens: help, palette, themes and projects."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from textual.binding import Binding

from ctxdeck.engine.api.index import ProjectList
from ctxdeck.engine.api.text import byte_size
from ctxdeck.engine.client import Client, EngineError
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.keys import declared, keys_for
from ctxdeck.widgets.parts.pane import Go, Jump, Pane
from ctxdeck.widgets.parts.text import MUTED, one_line
from ctxdeck.widgets.shell.help import Help
from ctxdeck.widgets.shell.palette import Choice, Command, Palette, entry

if TYPE_CHECKING:
    from ctxdeck.app.tui.deck import Deck

NOT_IN_PALETTE = ("palette", "back", "next_panel", "previous_panel")


def own_bindings(pane: type[Pane]) -> list[Binding]:
    shared = declared(Pane)
    return [binding for binding in declared(pane) if binding not in shared]


class Menus:
    def __init__(self, deck: "Deck") -> None:
        self._deck = deck

    def _global_bindings(self) -> list[Binding]:
        deck = self._deck
        return [*(spec.binding for spec in deck.specs.values()), *declared(type(deck), type(deck.app))]

    def show_help(self) -> None:
        deck = self._deck
        pane, title = type(deck.pane), deck.specs[deck.current].title
        own = own_bindings(pane)
        sections = [
            (title, own),
            ("Every pane", [binding for binding in declared(pane) if binding not in own]),
            ("Lists, views and text boxes", declared(*(type(widget) for widget in deck.pane.query("*")))),
            ("Everywhere", self._global_bindings()),
        ]
        deck.app.push_screen(Help(title, pane.ABOUT, sections))

    def show_palette(self) -> None:
        deck = self._deck

        async def run(choice: Choice | None) -> None:
            if isinstance(choice, Jump):
                await deck.on_go(Go(choice.pane, choice.request))
            elif choice and choice.pane:
                if choice.pane != deck.current:
                    await deck.action_show_pane(choice.pane)
                if not await deck.app.run_action(choice.action, deck.pane):
                    deck.notify("That does not apply just now.", severity="warning")
            elif choice:
                await deck.app.run_action(choice.action, deck)

        deck.app.push_screen(Palette(list(self._commands()), list(deck.specs.values())), run)

    def _commands(self) -> Iterator[Option[Choice]]:
        """This pane's actions, then the shell's, then the other panes'."""
        deck = self._deck
        groups = [(deck.current, declared(type(deck.pane))), ("", self._global_bindings())]
        groups += [
            (name, own_bindings(spec.load())) for name, spec in deck.specs.items() if name != deck.current
        ]
        for pane, bindings in groups:
            for binding in bindings:
                if binding.id and binding.id not in NOT_IN_PALETTE:
                    key = keys_for(deck.app, binding.id)[0]
                    yield entry(Command(binding.action, pane), pane or "app", binding.tooltip, key)
        for name in deck.shell.theme_names:
            yield entry(Command(f"use_theme({name!r})"), "theme", name)

    def choose_theme(self) -> None:
        deck = self._deck
        app, names, before = deck.app, deck.shell.theme_names, deck.app.theme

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
        deck = self._deck
        deck.app.theme = name
        deck.send("save_settings", {"values": {"ui.theme": name}}, object)

    def choose_project(self) -> None:
        deck = self._deck

        def switch(root: str | None) -> None:
            try:
                if root:
                    deck.shell.open_project(Client(root), deck.current)
            except EngineError as error:
                deck.complain(error)

        def offer(known: ProjectList) -> None:
            options = [
                Option(
                    each.root,
                    one_line(each.name) + one_line(f"  {each.root}", MUTED),
                    byte_size(each.index_bytes),
                )
                for each in known.projects
                if each.exists and each.root != deck.link.client.root
            ]
            if not options:
                deck.notify("No other project is indexed yet. Run `ctxdeck` or `ctxdeck index` in one.")
            elif deck.is_active:
                deck.app.push_screen(Picker("Switch project", options), switch)

        deck.ask("list_projects", {}, ProjectList, offer)
