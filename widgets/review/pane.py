"""The Review pane: changes by file and by symbol, their diff, and all that bears on each."""

from collections.abc import Mapping
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from ctxdeck.engine.api.review import ChangeSet, FileChange
from ctxdeck.engine.api.sessions import SessionList
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.box import FilterBox
from ctxdeck.widgets.parts.dialogs import Option, Picker
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import Notice, no_match
from ctxdeck.widgets.parts.table import PAGE_ROWS, Table
from ctxdeck.widgets.parts.text import ACCENT, MUTED, joined, one_line
from ctxdeck.widgets.review.changes_pane import ChangesPane, Target
from ctxdeck.widgets.review.items import ItemList

ITEM_ROWS = 6


class ReviewPane(ChangesPane):
    ABOUT = (
        "The changes of a turn, a session, the work tree or the branch, by file and by symbol. Beside each "
        "hunk: who made it and why, the decisions that it touches, what it breaks, its callers and its tests. "
        "A ? marks a change that no call of the agent named. Nothing here changes your files."
    )
    BINDINGS = [
        bind(
            "review_earlier",
            "less_than_sign",
            "step_turn(-1)",
            "earlier",
            "Show the turn before that changed something",
        ),
        bind(
            "review_later",
            "greater_than_sign",
            "step_turn(1)",
            "later",
            "Show the next turn that changed something",
        ),
        bind("review_session", "s", "choose_session", "", "Choose the session to review"),
        bind("review_symbols", "z", "symbols", "", "Fold or unfold the symbols in the list"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id, classes="")
        self.with_symbols = True
        self.box = FilterBox(self.files)
        self.caption = Static(id="caption")
        self.frame = Vertical(self.caption, self.box, self.files, id="changes", classes="panel")
        self.about = ItemList("About this change", ITEM_ROWS, "about")
        self.files.opens, self.diff.opens, self.about.opens = "diff", "details", "open"
        self._sought: tuple[str, Target] | None = None
        self._described: object = None

    def compose(self) -> ComposeResult:
        yield Vertical(self.frame, self.about, id="lists")
        yield self.diff

    def on_mount(self) -> None:
        self.redraw()

    def home(self) -> Widget:
        return self.files

    def visit(self, request: Mapping[str, Any]) -> None:
        """Takes a `scope`, its `session` and `turn`, and a `path` with a `line` or a `hunk`."""
        target = ("line", request["line"]) if request.get("line") else ("hunk", request.get("hunk", 0))
        self._sought = (request["path"], target) if request.get("path") else None
        self.box.value = ""
        self.show_changes(request["scope"], request.get("session", ""), request.get("turn", 0))
        self.screen.set_focus(self.diff)

    def is_where_opened(self) -> bool:
        return self.diff.is_focused or self.files.is_focused

    def is_listed(self, file: FileChange) -> bool:
        return all(word in file.path.lower() for word in self.box.words.lower().split())

    def notice_for_none(self, changes: ChangeSet) -> Notice:
        if changes.files:
            return no_match(f"No changed file matches “{self.box.words}”")
        return super().notice_for_none(changes)

    def arrive(self, changes: ChangeSet, before: ChangeSet | None) -> None:
        # A later turn, or another agent's, must not take the place of the one being read.
        if changes.files and changes.session:
            self.session, self.turn = changes.session, changes.turn
        if sought := self._sought:
            self._sought = None
            if not any(file.path == sought[0] for file in changes.files):
                self.notify(f"{sought[0]} is not among these changes.")
            self.select_file(*sought)

    def redraw(self) -> None:
        changes, context = self.changes, self.diff.context
        self.frame.border_title, self.frame.border_subtitle = self.scope_tabs, self.tally or None
        later = sum(turn > changes.turn for turn in changes.turns) if changes and changes.turn else 0
        title = one_line(changes.title if changes else "", MUTED)
        caption = joined([one_line(f"{later} later" * bool(later), ACCENT), title])
        if caption != self.caption.content:
            self.caption.update(caption, layout=False)
        if context is None:
            self._described = None
            self.about.tell(Notice("empty", "What bears on a change shows here"))
        elif self._described != (described := (context, self.diff.hunk)):
            self._described = described
            self.about.show_items(
                list(context.in_full(self.diff.hunk)), cursor=None if self.about.is_focused else 0
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.scope == "turn" if action == "step_turn" else super().check_action(action, parameters)

    def can_go_back(self) -> bool:
        return self.about.is_focused

    def go_back(self) -> None:
        self.screen.set_focus(self.diff)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self.set_class(self.about.is_focused, "-about")

    def on_input_changed(self) -> None:
        self.set_class(bool(self.box.value), "-filtered")
        self.list_files()

    def on_table_opened(self, opened: Table.Opened) -> None:
        if opened.table is self.files:
            self.screen.set_focus(self.diff)
        elif item := self.item:
            self.open_item(item)
        else:
            self.add_class("-about")
            self.screen.set_focus(self.about)

    def action_step_turn(self, step: int) -> None:
        if changes := self.changes:
            if beyond := [turn for turn in changes.turns[::step] if (turn - changes.turn) * step > 0]:
                self.show_changes("turn", changes.session, beyond[0])
            else:
                self.notify(f"No {'later' if step > 0 else 'earlier'} turn changed anything.")

    def action_symbols(self) -> None:
        self.with_symbols = not self.with_symbols
        path = self.files.row.file.path if self.files.row else ""
        self.list_files()
        self.select_file(path, None)

    def action_choose_session(self) -> None:
        def show(session: str) -> None:
            self.show_changes("turn" if self.scope == "turn" else "session", session)

        def offer(listing: SessionList) -> None:
            options = [
                Option(
                    each.id,
                    joined([one_line(each.client or "agent", ACCENT), each.title or each.id], "  "),
                    "● live" if each.live else clock.ago(each.last_seen),
                )
                for each in listing.sessions
            ]
            if not options:
                self.notify("There is no session yet.")
            else:
                self.open_dialog(Picker("Review a session", options), show)

        self.ask("list_sessions", {"limit": PAGE_ROWS}, SessionList, offer)
