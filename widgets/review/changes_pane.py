"""What Home and Review share: a set of changes, the selected file's diff, and what the owner does about them."""

import os
from dataclasses import replace
from operator import attrgetter
from typing import Any, ClassVar

from textual.content import Content

from ctxdeck.engine.api.changes import DiffImpact, SymbolImpact
from ctxdeck.engine.api.diffs import Block
from ctxdeck.engine.api.review import Attention, ChangeSet, FileChange, FileDiff, Note, ReviewScope
from ctxdeck.engine.api.text import counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.memory.dialogs import Wording
from ctxdeck.widgets.memory.owner_actions import OwnerActions
from ctxdeck.widgets.parts.desktop import copy_text
from ctxdeck.widgets.parts.dialogs import Confirm
from ctxdeck.widgets.parts.diff import Diff
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import LOADING, Notice, failure
from ctxdeck.widgets.parts.notes import change_notes, write_note
from ctxdeck.widgets.parts.pane import CONTENT_CHANGED, OVERVIEW, Go, Pane, Selection
from ctxdeck.widgets.parts.recent import seen_hunks
from ctxdeck.widgets.parts.table import Table
from ctxdeck.widgets.parts.text import GOOD, WARNING, choices, joined, one_line
from ctxdeck.widgets.review.diff_panel import DiffPanel
from ctxdeck.widgets.review.file_context import TOP_LEVEL, FileContext
from ctxdeck.widgets.review.items import CHANGE_COLUMNS, ChangeRow, Item, ItemList, Tracked, line_counts

SCOPES: dict[ReviewScope, str] = {
    "turn": "Turn",
    "session": "Session",
    "worktree": "Work tree",
    "branch": "Branch",
}
NOTHING = {
    "turn": "Nothing changed in this turn",
    "session": "Nothing changed in this session",
    "worktree": "Nothing is uncommitted",
    "branch": "Nothing changed on this branch",
}
CHECKING = "Looking for callers, tests and what is broken…"
MAX_LISTED_SYMBOLS = 30
LAST = -1

Target = tuple[str, int]
"""Where to put the cursor once the diff is there: `hunk`, `line` or `symbol`, and its number."""


class ChangesPane(Pane):
    FOLLOWS: ClassVar[tuple[str, ...]] = ("review", "memory", CONTENT_CHANGED)
    BINDINGS = [
        bind("note_write", "n", "note", "note", "Write the agent a note about the selection"),
        bind(
            "review_next", "J", "step_hunk(1)", "next hunk", "Go to the next hunk, in this file or the next"
        ),
        bind("review_previous", "K", "step_hunk(-1)", "", "Go to the previous hunk"),
        bind(
            "review_seen",
            "space",
            "seen",
            "seen",
            "Mark the hunk as seen, or in the list its file, and go on",
        ),
        bind(
            "note_decide",
            "d",
            "decide",
            "to decision",
            "Turn the note into a decision, anchored at its place",
        ),
        bind("note_delete", "X", "delete_note", "delete", "Delete the note for good"),
        bind("memory_review", "c", "review", "decision", "Read the decision in full, to answer it"),
        bind("next_tab", "right_square_bracket,ctrl+t", "step_scope(1)", "scope", "Show the next scope"),
        bind("previous_tab", "left_square_bracket", "step_scope(-1)", "", "Show the previous scope"),
        bind("review_split", "v", "split", "", "Show the diff in one column, or side by side"),
        bind("review_whole", "w", "whole", "", "Show the whole file, or only its hunks"),
        bind("undo", "u", "undo", "", "Undo your last change to a decision"),
    ]

    def __init__(self, id: str, *, classes: str) -> None:
        super().__init__(id=id)
        self.files: Tracked[ChangeRow] = Tracked(
            CHANGE_COLUMNS, key=lambda row: row.key, id="files", classes=classes
        )
        self.diff = DiffPanel()
        self.owner_actions = OwnerActions(self)
        self.scope: ReviewScope = "worktree"
        self.session, self.turn = "", 0
        self.changes: ChangeSet | None = None
        self.impact: DiffImpact | None = None
        self.attention = Attention()
        self.with_symbols = False
        self.target: Target | None = None
        self._seen: set[str] = set()
        self._pending = CHECKING
        self._assessed: object = None
        self._revision = (0, 0)
        self._selected: object = None

    def redraw(self) -> None:
        """Draw what the subclass adds, after the changes, their impact or the cursor have moved on."""

    def arrive(self, changes: ChangeSet, before: ChangeSet | None) -> None:
        """The list has been filled anew, and a file may now be selected."""

    def is_listed(self, file: FileChange) -> bool:
        return True

    def notice_for_none(self, changes: ChangeSet) -> Notice:
        title = (
            NOTHING[changes.scope]
            if changes.session or changes.scope in ("worktree", "branch")
            else changes.title
        )
        return Notice("empty", title, changes.caveat, (("next_tab", "show another scope"),))

    @property
    def params(self) -> dict[str, Any]:
        return {"scope": self.scope, "session_id": self.session, "turn": self.turn}

    @property
    def item(self) -> Item | None:
        """The selected prompt, decision, broken line or note."""
        focused = self.screen.focused
        return (
            (focused.row.item if focused.row else None) if isinstance(focused, ItemList) else self.diff.item
        )

    @property
    def scope_tabs(self) -> Content:
        return choices(SCOPES.values(), list(SCOPES).index(self.scope), "show_scope")

    @property
    def tally(self) -> Content:
        if not (self.changes and (files := self.changes.files)):
            return Content()
        unseen = sum(id not in self._seen for file in files for id in file.hunks)
        more = self.changes.more_files
        return joined(
            [
                one_line("may be incomplete" * bool(self.changes.caveat), WARNING),
                f"{len(files):,} of {len(files) + more:,} files" if more else counted(len(files), "file"),
                line_counts(sum(file.added for file in files), sum(file.removed for file in files)),
                f"{unseen:,} unseen" if unseen else one_line("all seen", GOOD),
            ]
        )

    def hear(self, kind: str, data: Any) -> None:
        super().hear(kind, data)
        if kind == OVERVIEW and data.index:
            self._revision = (data.index.pid, data.index.revision)
        if kind == OVERVIEW and data.attention != self.attention:
            self.attention = data.attention
            self._annotate()

    def enter(self) -> None:
        super().enter()
        self.perform(seen_hunks(self.link.client).read, self._on_seen)

    def reload(self) -> None:
        self.ask("review_changes", self.params, ChangeSet, self._on_changes, self._on_failure)

    def show_changes(self, scope: ReviewScope, session: str = "", turn: int = 0) -> None:
        self.scope, self.session, self.turn = scope, session, turn
        self.changes = self.impact = self._assessed = self.target = None
        self._pending = CHECKING
        for slot in ("review_file", "review_impact"):
            self.link.drop(self, slot)
        self.files.tell(LOADING)
        self.diff.tell(LOADING)
        self.redraw()
        self.reload()

    def select_file(self, path: str, target: Target | None) -> None:
        if self.files.select(lambda row: row.file.path == path) and self.files.row:
            self._selected, self.target = self.files.row.key, target
            self._load_diff()

    def list_files(self) -> None:
        if self.changes is None:
            return
        symbols: dict[str, list[SymbolImpact]] = {}
        for each in self.impact.symbols if self.impact else ():
            symbols.setdefault(each.symbol.file_path, []).append(each)
        rows = []
        for file in filter(self.is_listed, self.changes.files):
            own = [*symbols.get(file.path, ()), *symbols.get(file.old_path, ())]
            rows.append(ChangeRow(file, None, len(self._seen.intersection(file.hunks)), _broken(own)))
            # A file that came or went whole would only repeat its outline.
            named = [
                each
                for each in own
                if each.symbol.title != TOP_LEVEL and (file.change != "added" or each.broken)
            ]
            if self.with_symbols:
                named = sorted(named, key=lambda each: not each.broken)[:MAX_LISTED_SYMBOLS]
                rows += [ChangeRow(file, each, 0, _broken([each])) for each in sorted(named, key=own.index)]
        if rows and rows != self.files.rows:
            self.files.show(rows)
        elif not rows:
            self.files.tell(Notice("empty", "No match" if self.changes.files else "No changes"))
            self.link.drop(self, "review_file")
            self.diff.tell(self.notice_for_none(self.changes))
        self.redraw()

    def selection(self) -> Selection | None:
        if (item := self.item) and (item.path or self.screen.focused is not self.diff):
            return Selection(item.text, "", item.path, max(1, item.line))
        if (context := self.diff.context) is None:
            return None
        file = context.data.file
        path = "" if file.change == "deleted" else os.path.join(file.worktree, file.path)
        line = self.diff.place()[0]
        return Selection(f"{file.path}:{line}", "", path, line)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("decide", "delete_note"):
            return self._note() is not None
        return (
            self._decision() is not None if action == "review" else super().check_action(action, parameters)
        )

    def why_not(self, action: str) -> str:
        needs_diff = action in ("step_hunk", "seen", "split", "whole") or (action == "note" and not self.item)
        return "No change is selected." if needs_diff and not self.diff.context else super().why_not(action)

    def on_table_highlighted(self, moved: Table.Highlighted) -> None:
        if moved.table is self.files and (row := self.files.row) and row.key != self._selected:
            self._selected = row.key
            self.target = (
                ("symbol", self.impact.symbols.index(row.symbol)) if row.symbol and self.impact else None
            )
            self._load_diff()
        elif moved.table is self.diff:
            self.diff.relabel()
            self.redraw()

    def open_item(self, item: Item) -> None:
        if item.decision and item.kind != "breach":
            self.owner_actions.review(item.decision)
        elif item.kind in ("breach", "note", "delivered") and item.path:
            self.post_message(Go("review", {"scope": "worktree", "path": item.path, "line": item.line}))
        elif item.path:
            self.post_message(Go("search", {"path": item.path, "line": item.line}))
        elif author := item.author:
            self.post_message(
                Go("sessions", {"session": author.session, "turn": author.turn, "event": author.event})
            )

    def action_copy(self) -> None:
        if self.diff.is_focused and not self.item and (patch := self.diff.patch()):
            copy_text(self, patch, "the hunk")
        else:
            super().action_copy()

    def action_step_scope(self, step: int) -> None:
        self.action_show_scope((list(SCOPES).index(self.scope) + step) % len(SCOPES))

    def action_show_scope(self, number: int) -> None:
        self.show_changes(list(SCOPES)[number], self.session)

    def action_step_hunk(self, step: int) -> None:
        self.diff.moved = True
        if (context := self.diff.context) is None or self.target:
            return
        if 0 <= self.diff.hunk + step < len(context.data.hunks):
            self.diff.go_to_hunk(self.diff.hunk + step)
        elif following := self._files_after(context.data.file.path, step):
            self.select_file(following[0].path, ("hunk", 0 if step > 0 else LAST))

    def action_seen(self) -> None:
        if (context := self.diff.context) is None or self.target:
            return
        file, hunk = context.data.file, self.diff.hunk
        on_file = self.files.is_focused and self.files.row and not self.files.row.symbol
        ids = file.hunks if on_file else [file.hunks[hunk]]
        seen, store = not self._seen.issuperset(ids), seen_hunks(self.link.client)
        self.perform(lambda: store.mark(ids, keep=seen))
        self._on_seen(list(self._seen.union(ids) if seen else self._seen.difference(ids)))
        ahead = [(file, at) for at in range(hunk + 1, len(file.hunks))]
        ahead += [(other, at) for other in self._files_after(file.path, 1) for at in range(len(other.hunks))]
        if seen and (
            found := next(((one, at) for one, at in ahead if one.hunks[at] not in self._seen), None)
        ):
            self.select_file(found[0].path, ("hunk", found[1]))

    def action_split(self) -> None:
        self.diff.split = not self.diff.is_split
        self.diff.rearrange()

    def action_whole(self) -> None:
        self.diff.whole = not self.diff.whole
        self.diff.rearrange()

    def action_note(self) -> None:
        write_note(self, *self.diff.draft_note(self.item, self.session))

    def action_decide(self) -> None:
        if note := self._note():
            # A symbol's name outlasts the edits that the note has led to, and a line's number does not.
            anchor = f"{note.path}:{note.symbol or note.line}" if note.symbol or note.line else note.path
            self.owner_actions.confirm_new(
                Wording(note.text, "", anchor),
                lambda decision: change_notes(self, lambda notes: notes.link(note, decision.id), ""),
            )

    def action_delete_note(self) -> None:
        if note := self._note():
            fate = "The agent has had it already." if note.delivered else "The agent will not get it."
            question = Confirm("Delete this note for good?", f"{note.text}\n\n{fate}")
            self.open_dialog(
                question, lambda _: change_notes(self, lambda notes: notes.delete(note), "Deleted.")
            )

    def action_review(self) -> None:
        if (item := self._decision()) and item.decision:
            self.owner_actions.review(item.decision)

    def action_undo(self) -> None:
        self.owner_actions.undo()

    def near_items(self) -> list[Item]:
        """What a key acts on: the selected item or, with none, the current hunk's."""
        if (item := self.item) or (context := self.diff.context) is None:
            return [item] if item else []
        return list(context.inline(self.diff.hunk))

    def _note(self) -> Note | None:
        return next((item.note for item in reversed(self.near_items()) if item.note), None)

    def _decision(self) -> Item | None:
        return next((item for item in self.near_items() if item.decision), None)

    def _files_after(self, path: str, step: int) -> list[FileChange]:
        files = [row.file for row in self.files.rows[::step] if row and not row.symbol]
        paths = [file.path for file in files]
        return files[paths.index(path) + 1 :] if path in paths else files

    def _on_seen(self, ids: list[str]) -> None:
        self.diff.seen = self._seen = set(ids)
        self.diff.refresh()
        self.list_files()

    def _on_changes(self, changes: ChangeSet) -> None:
        before, self.changes = self.changes, changes
        self.list_files()
        self._selected = self.files.row and self.files.row.key
        self.arrive(changes, before)
        self._load_diff()

    def _on_failure(self, error: EngineError) -> None:
        self.changes = None
        self.files.tell(Notice("failed", "No changes to show"))
        self.diff.tell(failure(error, "Cannot show these changes"))
        self.redraw()

    def _load_diff(self) -> None:
        if (row := self.files.row) is None:
            return
        link, params, known = self.link, {**self.params, "path": row.file.path}, self.diff.context

        def load() -> tuple[FileDiff, Diff]:
            data, _ = link.fetch("review_file", params, FileDiff)
            if known and _texts(known.data) == _texts(data):
                return data, known.diff
            diff = Diff(data.old, data.new, data.language, [Block(*block) for block in data.blocks])
            # The first use of a lexer compiles it, which is too slow for the UI thread.
            diff.sides[1].line(0)
            return data, diff

        def failed(error: EngineError) -> None:
            self.target = None
            self.diff.tell(failure(error, f"Cannot show {row.file.path}"))

        link.latest(self, "review_file", params, load, self._on_diff, failed)

    def _on_diff(self, loaded: tuple[FileDiff, Diff]) -> None:
        context = FileContext(*loaded, self.attention, self.impact, self._pending)
        known = self.diff.context
        if known is None or known.data != context.data:
            self.diff.present(context)
        (kind, number), self.target = self.target or ("", 0), None
        if kind == "hunk":
            self.diff.go_to_hunk(min(number, len(context.data.hunks) - 1))
        elif kind == "line":
            self.diff.go_to_line(number)
        elif kind == "symbol" and self.impact and number < len(self.impact.symbols):
            self.diff.go_to_hunk(next(iter(context.hunks_of(self.impact.symbols[number])), 0))
        self.redraw()
        self.refresh_bindings()
        self._assess()

    def _assess(self) -> None:
        """After the diff, which must not wait for the graph."""

        def assessed(impact: DiffImpact | None, pending: str = CHECKING) -> None:
            if (impact, pending) != (self.impact, self._pending):
                self.impact, self._pending = impact, pending
                self.list_files()
                self._annotate()
            # The graph may have been behind.
            self._assessed = self._assessed if impact and not impact.stale else None

        if self.changes and self._assessed != (state := (self.params, self.changes.files, self._revision)):
            self._assessed = state
            self.ask(
                "review_impact",
                self.params,
                DiffImpact,
                assessed,
                lambda error: assessed(None, error.message),
            )

    def _annotate(self) -> None:
        if context := self.diff.context:
            self.diff.present(
                replace(context, attention=self.attention, impact=self.impact, pending=self._pending)
            )
        self.redraw()
        self.refresh_bindings()


_texts = attrgetter("old", "new", "language")


def _broken(symbols: list[SymbolImpact]) -> int:
    return len({(each.path, each.line) for symbol in symbols for each in symbol.broken if each.certain})
