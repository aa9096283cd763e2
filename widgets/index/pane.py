"""The Index pane: its state, its files, what it skipped, and the settings in force."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from ctxdeck.engine.api.index import (
    FileEntry,
    FileList,
    IndexOverview,
    IndexStatus,
    ReindexResult,
    ResetResult,
    WarmupResult,
    WhyResult,
)
from ctxdeck.engine.api.settings import SettingInForce, SettingsResult
from ctxdeck.engine.api.text import byte_size, counted
from ctxdeck.engine.client import EngineError
from ctxdeck.widgets.index.lists import FILE_COLUMNS, SETTING_COLUMNS, SKIPPED_COLUMNS, settings_matching
from ctxdeck.widgets.index.states import BUILD, PAUSE_SETTINGS, unready
from ctxdeck.widgets.index.summary import Summary
from ctxdeck.widgets.parts.box import FilterBox
from ctxdeck.widgets.parts.dialogs import Confirm
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.lines import LOADING, Notice, failure, no_match
from ctxdeck.widgets.parts.link import EngineLink
from ctxdeck.widgets.parts.pane import OVERVIEW, SETTINGS_SAVED, Go, Jump, Pane, Selection
from ctxdeck.widgets.parts.settings import change_setting, shown_value
from ctxdeck.widgets.parts.table import PAGE_ROWS, Table
from ctxdeck.widgets.parts.text import choices, plain
from ctxdeck.widgets.parts.viewer import SourceView

FILES, SKIPPED, SETTINGS = range(3)
COLUMNS: tuple[Any, ...] = (FILE_COLUMNS, SKIPPED_COLUMNS, SETTING_COLUMNS)
OPENS = ("outline", "why", "change")
MAX_JUMPS = 12
Row = FileEntry | SettingInForce


class IndexPane(Pane):
    ABOUT = (
        "The project's languages and folders, anything that went wrong, every file, and the settings in force. "
        "Enter opens a file's outline, or changes a setting."
    )
    FOLLOWS = (SETTINGS_SAVED,)
    BINDINGS = [
        bind("next_tab", "right_square_bracket,ctrl+t", "step_tab(1)", "next list", "Show the next list"),
        bind("previous_tab", "left_square_bracket", "step_tab(-1)", "", "Show the previous list"),
        BUILD,
        bind("index_rebuild", "B", "rebuild", "rebuild", "Rebuild the index, parsing every file again"),
        bind("index_reset", "X", "reset", "reset", "Reset the index: delete it, and keep the memory"),
        bind("index_sort", "s", "sort", "sort", "Sort the files by path or by chunks"),
        bind("index_warmup", "w", "warmup", "", "Fetch the embedding model"),
    ]

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.summary = Summary("Index", id="summary")
        self.table: Table[Row] = Table(COLUMNS[FILES], key=_identity, classes="")
        self.table.opens = OPENS[FILES]
        self.box = FilterBox(self.table)
        self.detail = Static(id="detail")
        self.frame = Vertical(self.box, self.table, self.detail, id="lists", classes="panel")
        self.preview = SourceView("Preview", id="file-preview")
        self.tab = FILES
        self._by_chunks = False
        self._listed: object = None
        self._settings_file = ""

    @classmethod
    def jumps(cls, link: EngineLink, words: str) -> Sequence[Jump]:
        files, _ = link.fetch("list_files", {"filter": words, "limit": PAGE_ROWS}, FileList)
        named_first = sorted(
            (file.path for file in files.files),
            key=lambda path: (words.lower() not in os.path.basename(path).lower(), len(path)),
        )
        entries = link.fetch("settings", {}, SettingsResult)[0].entries
        return [
            *(Jump("file", path, "", "search", {"path": path}) for path in named_first[:MAX_JUMPS]),
            *(
                Jump("setting", entry.key, shown_value(entry.value), "index", {"setting": entry.key})
                for entry in entries
                if all(word in entry.key for word in words.lower().split())
            ),
        ]

    def compose(self) -> ComposeResult:
        yield from (self.summary, self.frame, self.preview)

    def on_mount(self) -> None:
        self._name_tabs()
        self._describe_row()

    def home(self) -> Widget:
        return self.table

    def reload(self) -> None:
        self._listed = None
        self.ask("index_status", {}, IndexStatus, self._on_status, self._on_failure)

    def hear(self, kind: str, data: Any) -> None:
        super().hear(kind, data)
        if kind == "index":
            self.link.drop(self, "index_status")
            self._on_status(msgspec.convert(data, IndexStatus))
        elif kind == OVERVIEW:
            # When the pane opens late, its actions need a status before its own question is answered.
            if self.summary.notice is LOADING:
                self.summary.status = self.summary.status or data.index
            if self.summary.agent_missing != data.needs_setup:
                self.summary.agent_missing = data.needs_setup
                self.summary.redraw()

    def enter(self) -> None:
        super().enter()
        if self.summary.status:
            self._on_status(self.summary.status)

    def visit(self, request: Mapping[str, Any]) -> None:
        status = self.summary.status
        in_the_way = PAUSE_SETTINGS.get(status.pause.cause, "") if status and status.pause else ""
        self.box.value = request["setting"] or in_the_way
        self.action_show_tab(SETTINGS)
        self.screen.set_focus(self.table)

    def selection(self) -> Selection | None:
        row = self.table.row
        if isinstance(row, SettingInForce):
            return Selection(row.key, path=self._settings_file)
        return Selection(row.path, path=row.path) if row else None

    def why_not(self, action: str) -> str:
        status = self.summary.status
        if action in ("rebuild", "reset") and not (
            status and (status.files or status.skipped or status.error)
        ):
            return "There is no index yet."
        if action == "sort" and self.tab != FILES:
            return "Only the indexed files can be sorted."
        return super().why_not(action)

    def on_resize(self) -> None:
        self._describe_row()

    def on_input_changed(self) -> None:
        self._list(cursor=0)

    def on_table_wanted(self, wanted: Table.Wanted) -> None:
        params = self._page(wanted.offset)
        self.ask("list_files", params, FileList, lambda page: wanted.fill(page.files), slot="page")

    def on_table_highlighted(self) -> None:
        self._describe_row()

    def on_table_opened(self) -> None:
        row = self.table.row
        if isinstance(row, SettingInForce):
            change_setting(self, row)
        elif row and self.tab == FILES:
            self.post_message(Go("search", {"path": row.path}))
        elif row:
            self.ask(
                "why", {"path": row.path}, WhyResult, lambda why: self.notify(f"{why.path}: {why.reason}")
            )

    def action_step_tab(self, step: int) -> None:
        self.action_show_tab((self.tab + step) % len(COLUMNS))

    def action_show_tab(self, tab: int) -> None:
        self.tab = tab
        self.set_class(tab != FILES, "-no-preview")
        self.table.columns, self.table.opens = COLUMNS[tab], OPENS[tab]
        self.table.tell(LOADING)
        self.frame.border_subtitle = None
        self._name_tabs()
        self._list(cursor=0)

    def action_show_files(self, number: int) -> None:
        """Those behind a row of the summary."""
        self.box.value, skipped = self.summary.filters[number]
        self.action_show_tab(SKIPPED if skipped else FILES)
        self.screen.set_focus(self.table)

    def action_sort(self) -> None:
        self._by_chunks = not self._by_chunks
        self._list(cursor=0)

    def action_build(self, full: bool = False) -> None:
        def built(result: ReindexResult) -> None:
            if result.finished:
                changes = f"{counted(result.updated, 'file')} read, {result.removed:,} removed"
                self.notify(
                    f"Indexed: {changes}." if result.updated or result.removed else "Nothing has changed."
                )

        def failed(error: EngineError) -> None:
            # A long build outlasts the call. It goes on, and its progress is on screen.
            if error.code != "timeout":
                self.complain(error)

        self.ask("reindex", {"full": full}, ReindexResult, built, failed)

    def action_rebuild(self) -> None:
        question = Confirm("Rebuild the index?", "Every file is parsed again. Search works meanwhile.")
        self.open_dialog(question, lambda _: self.action_build(full=True))

    def action_reset(self) -> None:
        def done(result: ResetResult) -> None:
            self.report(
                f"Deleted the index of {counted(result.files, 'file')} ({byte_size(result.bytes_freed)})."
            )

        question = Confirm("Delete the index?", "Decisions, sessions and your files are not touched.")
        self.open_dialog(question, lambda _: self.send("reset_index", {}, ResetResult, done))

    def action_warmup(self) -> None:
        def done(result: WarmupResult) -> None:
            self.notify(
                f"Ready: {', '.join(result.models)}." if result.models else "The settings need no model."
            )

        self.notify("Fetching the model…")
        self.ask("warmup", {}, WarmupResult, done)

    def _on_status(self, status: IndexStatus) -> None:
        self.summary.status = status
        if self.display:
            self.summary.redraw()
            self._name_tabs()
            if self._listed != (seen := (status.pid, status.revision, status.skipped, unready(status))):
                self._listed = seen
                self.refresh_bindings()
                self._list()
                self.ask("index_overview", {}, IndexOverview, self.summary.use, lambda _: None)

    def _on_failure(self, error: EngineError) -> None:
        self.summary.status = None
        self.summary.tell(Notice("failed", "No status"))
        self.table.tell(failure(error, "Cannot read the index"))
        self.frame.border_subtitle = None

    def _name_tabs(self) -> None:
        status = self.summary.status
        counts = (f" {status.files:,}", f" {status.skipped:,}") if status else ("", "")
        self.frame.border_title = choices(
            (f"Files{counts[0]}", f"Skipped{counts[1]}", "Settings"), self.tab, "show_tab"
        )

    def _page(self, offset: int) -> dict[str, Any]:
        order = "path" if self.tab != FILES else "chunks" if self._by_chunks else "dotfiles_last"
        listing = {"filter": self.box.words, "skipped": self.tab == SKIPPED, "order": order}
        return {**listing, "offset": offset, "limit": PAGE_ROWS}

    def _list(self, cursor: int | None = None) -> None:
        offset = self.table.page_offset if cursor is None else 0

        def files(page: FileList) -> None:
            self._show(page.files, page.total, offset, cursor)

        def settings(result: SettingsResult) -> None:
            self._settings_file = result.user_file
            entries = settings_matching(result.entries, self.box.words)
            self._show(entries, len(entries), 0, cursor)

        if self.tab == SETTINGS:
            self.ask("settings", {}, SettingsResult, settings, self._on_failure, slot="list")
        else:
            self.ask("list_files", self._page(offset), FileList, files, self._on_failure, slot="list")

    def _show(self, rows: Sequence[Row], total: int, offset: int, cursor: int | None) -> None:
        order = " by chunks" if self._by_chunks and self.tab == FILES else ""
        noun = "setting" if self.tab == SETTINGS else "file"
        self.frame.border_subtitle = counted(total, noun) + order if total else None
        if total:
            self.table.show(rows, total=total, offset=offset, cursor=cursor)
        elif self.tab == FILES and self.summary.status and (notice := unready(self.summary.status)):
            self.table.tell(notice)
        elif self.box.words:
            self._explain_no_match(self.box.words)
        else:
            self.table.tell(Notice("empty", "Nothing was skipped") if self.tab == SKIPPED else LOADING)

    def _explain_no_match(self, words: str) -> None:
        """Someone who filters for a path that is not here wants to know why it is not."""
        title = f"Nothing here matches “{words}”"

        def explain(why: WhyResult) -> None:
            self.table.tell(no_match(title, f"{why.path}: {why.reason}"))

        self.table.tell(no_match(title))
        if self.tab != SETTINGS:
            self.ask("why", {"path": words}, WhyResult, explain, lambda _: None, slot="list")

    def _describe_row(self) -> None:
        row = self.table.row
        detail = row.description if isinstance(row, SettingInForce) else row.reason if row else ""
        self.detail.display = bool(detail)
        self.detail.update(plain(detail))
        if self.preview.display and isinstance(row, FileEntry) and self.tab == FILES:
            self.preview.open(row.path)
        else:
            self.preview.tell(Notice("empty", "An indexed file shows here when selected"))


def _identity(row: Row) -> str:
    return row.key if isinstance(row, SettingInForce) else row.path
