"""The state of the index, anything wrong with it, its languages and its folders."""

from collections.abc import Iterator

from textual.content import Content

from ctxdeck.engine.api.index import IndexOverview, IndexStatus
from ctxdeck.engine.api.text import counted
from ctxdeck.widgets.parts import clock
from ctxdeck.widgets.parts.keys import keys_for
from ctxdeck.widgets.parts.text import (
    ACCENT,
    BAD,
    FAINT,
    GOOD,
    KEY,
    MUTED,
    WARNING,
    bar,
    clickable,
    fitted,
    joined,
    one_line,
    plain,
    short_number,
)
from ctxdeck.widgets.parts.viewer import TextView

LABEL_CELLS = 9
NAME_CELLS = 12
MAX_RANKED = 8
METER_CELLS = 10
CLOCK_SECONDS = 30
WATCHING = {
    "events": "followed as they happen",
    "polling": "found by polling",
    "off": "picked up before answers",
}


class Summary(TextView):
    """Beside the list it has room for everything. Above it, it keeps to a few lines."""

    status: IndexStatus | None = None
    overview = IndexOverview([], [])
    agent_missing = False
    filters: list[tuple[str, bool]] = []
    """For each row that can be clicked: the words that list its files, and whether those were skipped."""

    def use(self, overview: IndexOverview) -> None:
        self.overview = overview
        self.redraw()

    def on_mount(self) -> None:
        self.set_interval(CLOCK_SECONDS, self.redraw)

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.status is None:
            return
        brief = self.screen.has_class("-narrow") and not self.is_maximized
        self.filters = []
        lines = [*self._text(self.status), *self._vectors(self.status), *self._agents(), *self._problems()]
        lines += self._brief(self.status) if brief else self._full(self.status)
        self.show(Content("\n").join(lines), keep_place=True)

    def _text(self, status: IndexStatus) -> Iterator[Content]:
        if status.state == "indexing" and status.progress.queued:
            yield _row("Text", Content.styled("◐ waiting for another project", WARNING))
        elif status.state == "indexing":
            yield _row("Text", _meter(status.progress.done, status.progress.total))
        elif status.state == "failed":
            yield _row("Text", Content.styled("✗ failed", BAD))
        elif status.state == "ready":
            when = Content.styled(f"  {clock.ago(status.indexed_at)}", MUTED) if status.indexed_at else ""
            yield _row("Text", Content.styled("● ready", GOOD) + when)
        else:
            yield _row("Text", Content.styled("○ may be stale" if status.files else "○ not indexed", WARNING))
        # Without files, the list beside this says the same at length.
        if status.files and (problem := status.error or (status.pause.message if status.pause else "")):
            yield plain(problem, MUTED)
            yield self._key("index_build", "refresh it now")

    def _vectors(self, status: IndexStatus) -> Iterator[Content]:
        states = {
            "off": Content.styled("○ off in the settings", MUTED),
            "waiting": Content.styled("◌ after the text", MUTED),
            "downloading": Content.styled("◐ fetching the model", WARNING),
            "embedding": _meter(status.vectors, status.vectors + status.vectors_pending),
            "ready": Content.styled("● ready", GOOD),
            "unavailable": Content.styled("✗ no model", WARNING),
        }
        yield _row("Vectors", states[status.vector_state])
        if status.vector_note and status.vector_state != "off":
            yield plain(status.vector_note, MUTED)
        if status.vector_state == "unavailable":
            yield self._key("index_warmup", "fetch the model")

    def _agents(self) -> Iterator[Content]:
        if self.agent_missing:
            yield _row("Agents", Content.styled("○ none yet  ", MUTED) + self._key("setup", "connect one"))

    def _problems(self) -> Iterator[Content]:
        for problem in self.overview.problems:
            files = problem.example if problem.files == 1 else counted(problem.files, "file")
            line = one_line(f"△ {problem.cause}: ", WARNING) + one_line(files)
            yield self._listing(line, problem.cause, skipped=problem.skipped)

    def _listing(self, line: Content, words: str, *, skipped: bool = False) -> Content:
        self.filters.append((words, skipped))
        return clickable(line, f"show_files({len(self.filters) - 1})")

    def _brief(self, status: IndexStatus) -> Iterator[Content]:
        if status.files:
            languages = (
                one_line(each.language) + Content.styled(f" {each.files:,}", MUTED)
                for each in status.languages
            )
            line = _row("Holds", joined([counted(status.chunks, "chunk"), *languages]))
            yield fitted(line, self.size.width - 2)
        if folders := self.overview.folders:
            named = (one_line(each.path) + Content.styled(f" {each.files:,}", MUTED) for each in folders)
            yield fitted(_row("Folders", joined(named)), self.size.width - 2)

    def _full(self, status: IndexStatus) -> Iterator[Content]:
        yield _row("Changes", Content(WATCHING[status.watching]))
        yield from self._ranking(
            "Language", [(each.language, each.files, each.lines) for each in status.languages]
        )
        yield from self._ranking(
            "Folder", [(each.path, each.files, each.lines) for each in self.overview.folders]
        )
        places = {
            "Model": status.model,
            "Project": status.root,
            "Index": status.index_path,
            "Log": status.log_path,
        }
        yield Content()
        yield _row(
            "Holds", one_line(f"{counted(status.chunks, 'chunk')} of {counted(status.files, 'file')}", MUTED)
        )
        for label, place in places.items():
            if place:
                yield _row(label, fitted(one_line(place, MUTED), self.size.width - 2 - LABEL_CELLS, "path"))

    def _ranking(self, title: str, rows: list[tuple[str, int, int]]) -> Iterator[Content]:
        if not rows:
            return
        cells = max(NAME_CELLS, min(self.size.width // 2 - 4, max(len(name) for name, _, _ in rows)))
        yield from (Content(), Content.styled(f"{title:<{cells}}{'Files':>7}{'Lines':>7}", MUTED))
        most = max(lines for _, _, lines in rows) or 1
        for name, files, lines in sorted(rows, key=lambda row: -row[2])[:MAX_RANKED]:
            share = bar(lines / most, max(0, min(24, self.size.width - cells - 18)))
            counts = f"{files:>7,}{short_number(lines):>7} "
            yield self._listing(Content.assemble(fitted(one_line(name), cells, "path"), counts, share), name)
        if len(rows) > MAX_RANKED:
            yield Content.styled("and smaller ones", FAINT)

    def _key(self, id: str, does: str) -> Content:
        return Content.assemble(one_line(keys_for(self.app, id)[0], KEY), f" {does}")


def _row(label: str, value: Content) -> Content:
    return Content.styled(label.ljust(LABEL_CELLS), MUTED) + value


def _meter(done: int, total: int) -> Content:
    filled = min(METER_CELLS, done * METER_CELLS // total) if total else 0
    count = f" {done:,}/{total:,}" if total else " listing files"
    return Content.assemble(("━" * filled, ACCENT), ("─" * (METER_CELLS - filled), FAINT), count)
