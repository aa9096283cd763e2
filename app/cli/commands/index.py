import contextlib
import shutil
import sys
import threading
from typing import Any

import click

from ctxdeck.app.cli.shared import json_option, note, project_option, show
from ctxdeck.engine.client import Client, EngineError, EventStream

BAR_CELLS = 30


class ProgressBar:
    def __init__(self, label: str, unit: str) -> None:
        self._label = label
        self._unit = unit
        self._visible = sys.stderr.isatty()
        self._lock = threading.Lock()

    def draw(self, done: int, total: int) -> None:
        if total:
            filled = BAR_CELLS * done // total
            self.say(
                f"{self._label} {'█' * filled}{'░' * (BAR_CELLS - filled)} {done:,}/{total:,} {self._unit}"
            )

    def say(self, line: str) -> None:
        with self._lock:
            if self._visible:
                sys.stderr.write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
                sys.stderr.flush()

    def clear(self) -> None:
        self.say("")

    def close(self) -> None:
        """Nothing is drawn after this, even by another thread."""
        with self._lock:
            if self._visible:
                sys.stderr.write("\r\x1b[K")
            self._visible = False


@click.command("index")
@click.option("--full", is_flag=True, help="Parse every file again, changed or not.")
@click.option("--reset", is_flag=True, help="Only delete the index and its vectors. Memory is kept.")
@click.option("--quick", is_flag=True, help="Return once the text is searchable, leaving vectors to follow.")
@project_option
@json_option
def command(full: bool, reset: bool, quick: bool, project: str | None, as_json: bool) -> None:
    """Build or refresh the index."""
    client = Client(project, passive=True, timeout=None)
    if reset:
        if full:
            raise click.UsageError("--reset only deletes the index, so it cannot be combined with --full.")
        show(client.call("reset_index"), as_json)
        return
    with contextlib.closing(ProgressBar("Indexing", "files")) as bar, contextlib.ExitStack() as drawing:
        if sys.stderr.isatty():
            events = drawing.enter_context(contextlib.closing(client.events()))
            threading.Thread(target=_draw_text_progress, args=(events, bar), daemon=True).start()
        answer = client.call("reindex", full=full)
    show(answer, as_json)
    if not quick and answer.data["chunks"]:
        _wait_for_vectors(client)


def _draw_text_progress(events: EventStream, bar: ProgressBar) -> None:
    for kind, status in events:
        if kind == "index" and status["progress"]["queued"]:
            bar.say("Waiting for another project's build (indexer.max_concurrent)")
        elif kind == "index":
            bar.draw(status["progress"]["done"], status["progress"]["total"])


def _wait_for_vectors(client: Client) -> None:
    with (
        contextlib.closing(client.events()) as events,
        contextlib.closing(ProgressBar("Embedding", "chunks")) as bar,
    ):
        told = ""
        status: dict[str, Any] = client.call("index_status").data
        updates = (data for kind, data in events if kind == "index")
        while True:
            if status["vector_note"] not in ("", told) and status["vector_state"] != "off":
                told = status["vector_note"]
                bar.clear()
                note(told)
            if status["vector_state"] in ("ready", "off", "unavailable") or not status["chunks"]:
                return
            bar.draw(status["vectors"], status["chunks"])
            if not (status := next(updates, {})):
                raise EngineError(
                    "engine_unavailable", "The engine stopped. Run `ctxdeck index` to resume.", 503
                )
