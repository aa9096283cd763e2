"""The Memory pane: a list of memories beside the selected one in full."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from ctxdeck.engine.api.memory import Memory, MemoryDetail, MemoryList, Only, View, visible
from ctxdeck.engine.api.sessions import MAX_NAME_CHARS
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.memory.detail import COLUMNS, DetailView, notes_on, standing
from ctxdeck.widgets.memory.owner_actions import OwnerActions
from ctxdeck.widgets.parts.box import FilterBox
from ctxdeck.widgets.parts.keys import bind, keys_for
from ctxdeck.widgets.parts.lines import LOADING, Notice, failure, no_match
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.pane import Go, Jump, Pane, Selection
from ctxdeck.widgets.parts.table import PAGE_ROWS, Table
from ctxdeck.widgets.parts.text import choices, joined, short_number

VIEWS: tuple[View, ...] = get_args(View)
ONLY: dict[Only, str] = {
    "all": "",
    "owner": "yours",
    "agent": "agents'",
    "auto": "captured",
    "review": "to review",
    "retired": "retired",
}
ROW_ACTIONS = ("review", "edit", "supersede", "retire", "explain", "pin", "forget", "show_code", "show_turn")
MAX_JUMPS = 8
BORDER_CELLS = 5
_WRITE = ("memory_new", "write a decision yourself")
EMPTY: dict[View, Notice] = {
    "inbox": Notice(
        "empty",
        "Nothing waits for you",
        "Decisions that agents propose appear here, and so do yours when their code changes.",
        (_WRITE, ("next_tab", "see all decisions")),
    ),
    "decisions": Notice(
        "empty", "No decisions yet", "Agents record them as they work. Yours outrank theirs.", (_WRITE,)
    ),
    "areas": Notice("empty", "No code areas yet", "Agents describe files with the tool record_code_area."),
    "facts": Notice("empty", "No project facts yet", "Tell an agent “we use pnpm”, and it is kept here."),
    "profile": Notice(
        "empty", "Nothing about you yet", "Tell an agent “I prefer vim”, and every project will know."
    ),
}


class _Tabbed(Vertical):
    """The frame whose border names the lists. Their counts give way before their names do."""

    view: View = "inbox"
    counts: Mapping[View, int] = {}

    def on_resize(self) -> None:
        self.name_tabs(self.view)

    def name_tabs(self, view: View) -> None:
        self.view = view
        names = [each.capitalize() for each in VIEWS]
        counts = [self.counts.get(each) for each in VIEWS]
        labels = [f"{name} {short_number(n)}" if n else name for name, n in zip(names, counts, strict=True)]
        if len("  ".join(labels)) + BORDER_CELLS > self.size.width:
            labels[1:] = names[1:]
        self.border_title = choices(labels, VIEWS.index(view), "show_tab")


class MemoryPane(Pane):
    ABOUT = (
        "Proposals that wait for you, then all decisions, code areas, project facts and your profile. "
        "Enter shows a decision exactly as it would be stored, and one key there confirms it."
    )
    # A change to the code can flag a decision for review.
    FOLLOWS = ("memory", "index", "shared_file")
    BINDINGS = [
        bind("memory_review", "c", "review", "review", "Read the decision in full, to confirm or reject it"),
        bind("memory_new", "n", "new", "new", "Write a new decision of your own"),
        bind("edit", "e,ctrl+o", "edit", "edit", "Reword the decision, or open a code area in $EDITOR"),
        bind("next_tab", "right_square_bracket,ctrl+t", "step_tab(1)", "next list", "Show the next list"),
        bind("previous_tab", "left_square_bracket", "step_tab(-1)", "", "Show the previous list"),
        bind("undo", "u", "undo", "undo", "Undo your last change to a decision"),
        bind(
            "memory_only", "o", "only", "only", "Show only yours, agents', captured, flagged or retired ones"
        ),
        bind("memory_supersede", "s", "supersede", "supersede", "Write a decision in place of this one"),
        bind("memory_retire", "x", "retire", "retire", "Reject a proposal, or retract your decision"),
        bind(
            "memory_pin", "p", "pin", "pin", "Pin your decision, so that it opens every session, or unpin it"
        ),
        bind(
            "memory_explain",
            "R",
            "explain",
            "",
            "Reject a proposal and say why, or change a rejection's reason",
        ),
        bind(
            "memory_imported",
            "a",
            "imported",
            "",
            "Review all that a pull or an import has brought, in one pass",
        ),
        bind("memory_share", "w", "share", "", "Write your decisions to the project's decisions file"),
        bind("memory_reattach", "B", "reattach", "", "Bring back the memory of an earlier clone"),
        bind("memory_forget", "X", "forget", "forget", "Forget it for good, backups included"),
        bind("memory_code", "v", "show_code", "code", "View the code that it is anchored to", show=False),
        bind("memory_turn", "t", "show_turn", "turn", "Go to the turn in which it came up", show=False),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.view: View = "inbox"
        self.only: Only = "all"
        self.table: Table[Memory] = Table(COLUMNS[self.view], key=lambda memory: memory.id, classes="")
        self.box = FilterBox(self.table, "/ to search")
        self.notes = Static(id="memory-notes")
        self.listed = MemoryList([], 0, {})
        self.frame = _Tabbed(self.notes, self.box, self.table, id="memories", classes="panel")
        self.preview = DetailView(id="memory-detail")
        self.owner_actions = OwnerActions(self)

    @classmethod
    def jumps(cls, link: EngineLink, words: str) -> Sequence[Jump]:
        params = {"filter": words[:MAX_NAME_CHARS], "only": "active", "limit": MAX_JUMPS, "loose": False}
        return [
            Jump("decision", visible(memory.text), f"by {memory.by}", "memory", {"decision": memory.id})
            for memory in link.fetch("list_memories", params, MemoryList)[0].memories
        ]

    def compose(self) -> ComposeResult:
        yield from (self.frame, self.preview)

    def home(self) -> Widget:
        return self.table

    def reload(self) -> None:
        self._list()

    def visit(self, request: Mapping[str, Any]) -> None:
        """Takes the id of a `decision`."""
        self.screen.set_focus(self.table)
        if number := request.get("decision"):
            with self.box.prevent(FilterBox.Changed):
                self.box.value = ""
            self._switch("inbox")
            self._find(number)

    def selection(self) -> Selection | None:
        if (memory := self.table.row) is None:
            return None
        place = self._place()
        return Selection(memory.text, f"#{memory.id}", *(place or ("", 1)))

    def can_go_back(self) -> bool:
        return self.only != "all" and not self.box.words and self.table.is_focused

    def go_back(self) -> None:
        self._switch(self.view)
        self._list(cursor=0)

    def why_not(self, action: str) -> str:
        memory = self.table.row
        of_the_list = {
            "only": (self.view == "decisions", "Only the list of decisions can be narrowed this way."),
            "imported": (self.listed.imported, "Nothing from a file waits for you."),
            "share": (
                self.listed.shared_file,
                "Name a file first, as `memory.decisions_file` in .ctxdeck.toml.",
            ),
            "reattach": (self.listed.stranded, "No earlier clone has left memory behind."),
        }
        if action in of_the_list:
            return "" if of_the_list[action][0] else of_the_list[action][1]
        if action not in ROW_ACTIONS:
            return super().why_not(action)
        if memory is None:
            return "Nothing is selected."
        decision, active = memory.kind == "decision", memory.state == "active"
        answerable = decision or (memory.kind == "withdrawal" and active)
        allowed, reason = {
            "review": (answerable, "Only decisions are confirmed."),
            "edit": (decision or bool(self._place()), "Only decisions can be reworded."),
            "supersede": (decision and active, "Only an active decision can be superseded."),
            "retire": (answerable and active, "Only an active decision can be rejected or retracted."),
            "explain": (
                answerable and memory.by != "owner" and memory.state in ("active", "rejected"),
                "Only a proposal can be rejected.",
            ),
            "pin": (decision and active and memory.by == "owner", "Only your own decisions can be pinned."),
            "show_code": (bool(self._place()), "It is not anchored to a file."),
            "show_turn": (bool(memory.session), "It did not come from a session."),
        }.get(action, (True, ""))
        return "" if allowed else reason

    def on_input_changed(self) -> None:
        self._list(cursor=0)

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        params = self._page(wanted.offset)
        self.ask("list_memories", params, MemoryList, lambda page: wanted.fill(page.memories), slot="page")

    def on_table_highlighted(self) -> None:
        self._describe_row()

    def on_table_opened(self) -> None:
        if self.why_not("review"):
            self.screen.set_focus(self.preview)
        else:
            self.action_review()

    def action_step_tab(self, step: int) -> None:
        self.action_show_tab((VIEWS.index(self.view) + step) % len(VIEWS))

    def action_show_tab(self, tab: int) -> None:
        self._switch(VIEWS[tab])
        self._list(cursor=0)

    def action_only(self) -> None:
        order = list(ONLY)
        self.only = order[(order.index(self.only) + 1) % len(order)]
        self._list(cursor=0)

    def action_review(self) -> None:
        self._on_row(self.owner_actions.review)

    def action_supersede(self) -> None:
        self._on_row(lambda memory: self.owner_actions.write(replacing=memory.id))

    def action_retire(self) -> None:
        self._on_row(self.owner_actions.retire)

    def action_explain(self) -> None:
        self._on_row(self.owner_actions.reject_with_reason)

    def action_pin(self) -> None:
        self._on_row(self.owner_actions.pin)

    def action_forget(self) -> None:
        self._on_row(self.owner_actions.forget)

    def _on_row(self, act: Callable[[Memory], None]) -> None:
        if self.table.row:
            act(self.table.row)

    def action_new(self) -> None:
        self.owner_actions.write()

    def action_edit(self) -> None:
        if self.table.row and self.table.row.kind == "decision":
            self.owner_actions.edit(self.table.row)
        else:
            super().action_edit()

    def action_imported(self) -> None:
        self.owner_actions.review_imported()

    def action_share(self) -> None:
        self.write_memory(lambda memory: memory.write_decisions(), self.report)

    def action_reattach(self) -> None:
        self.write_memory(lambda memory: memory.reattach(), self.report)

    def action_undo(self) -> None:
        self.owner_actions.undo()

    def action_show_code(self) -> None:
        if place := self._place():
            self.post_message(Go("search", {"path": place[0], "line": place[1]}))

    def action_show_turn(self) -> None:
        if memory := self.table.row:
            self.post_message(Go("sessions", {"session": memory.session, "turn": memory.turn}))

    def _place(self) -> tuple[str, int] | None:
        detail, row = self.preview.detail, self.table.row
        codes = detail.code if detail and row and detail.memory.id == row.id else []
        return next(((code.path, code.start_line) for code in codes if code.lines), None)

    def _switch(self, view: View) -> None:
        self.view, self.only = view, "all"
        self.table.columns = COLUMNS[view]
        self.table.tell(LOADING)
        self.frame.border_subtitle = None
        self.frame.name_tabs(self.view)

    def _page(self, offset: int) -> dict[str, Any]:
        wanted = {"view": self.view, "only": self.only, "filter": self.box.words[:MAX_NAME_CHARS]}
        return {**wanted, "offset": offset, "limit": PAGE_ROWS}

    def _list(self, cursor: int | None = None) -> None:
        offset = self.table.page_offset if cursor is None else 0
        self.ask(
            "list_memories",
            self._page(offset),
            MemoryList,
            lambda page: self._show(page, offset, cursor),
            self._on_failure,
        )

    def _find(self, number: int) -> None:
        """In the inbox if it waits there, else alone among the decisions."""

        def look(page: MemoryList) -> None:
            self._show(page, 0, 0)
            if not self.table.select(lambda memory: memory.id == number):
                self._switch("decisions")
                self.box.value = f"#{number}"

        self.ask("list_memories", self._page(0), MemoryList, look, self._on_failure, slot="find")

    def _show(self, page: MemoryList, offset: int, cursor: int | None) -> None:
        self.listed, self.frame.counts = page, page.counts
        notes = list(notes_on(page, lambda id: keys_for(self.app, id)[0]))
        self.notes.update(Content("\n").join(notes))
        self.notes.display = bool(notes)
        self.frame.name_tabs(self.view)
        narrowed = self.box.words or self.only != "all"
        amount = f"{page.total:,} of {page.counts[self.view]:,}" if narrowed else ""
        self.frame.border_subtitle = (
            joined([ONLY[self.only], "related" if page.loose else "", amount]) or None
        )
        if page.total:
            before = self.table.row
            self.table.show(page.memories, total=page.total, offset=offset, cursor=cursor)
            # Its code or its conflicts may have changed even though the row has not.
            if self.table.row == before:
                self._describe_row()
        else:
            title = f"Nothing here matches “{self.box.words}”" if self.box.words else "None of that kind"
            self.table.tell(no_match(title, "", ("next_tab", "next list")) if narrowed else EMPTY[self.view])
            self._describe_row()

    def _on_failure(self, error: EngineError) -> None:
        self.table.tell(failure(error, "Cannot read memory"))
        self.frame.border_subtitle = None
        self._describe_row()

    def _describe_row(self) -> None:
        memory = self.table.row
        self.preview.display = memory is not None or self.table.notice in (None, LOADING)
        self.set_class(not self.preview.display, "-bare")
        if memory is None:
            self.link.drop(self, "memory_detail")
            self.preview.detail = None
            self.preview.label("")
            self.preview.tell(LOADING)
            return
        params = {"id": memory.id, "scope": memory.scope}
        self.ask("memory_detail", params, MemoryDetail, self._show_detail, self._detail_failed)

    def _show_detail(self, detail: MemoryDetail) -> None:
        memory = detail.memory
        self.preview.label(joined([f"{memory.kind.capitalize()} #{memory.id}", standing(memory)]))
        self.preview.present(detail)
        self.refresh_bindings()

    def _detail_failed(self, error: EngineError) -> None:
        self.preview.detail = None
        self.preview.tell(failure(error))
