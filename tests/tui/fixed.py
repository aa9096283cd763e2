"""Fixed, typed answers, so that a picture changes only when the UI does."""

import queue
import re

import msgspec

from ctxdeck.app.tui.app import CtxdeckApp
from ctxdeck.app.tui.panes import PANES
from ctxdeck.engine.api.index import IndexStatus, LanguageCount, Progress
from ctxdeck.engine.api.review import Attention
from ctxdeck.engine.api.sessions import MemoryStatus
from ctxdeck.engine.client import Answer, EngineError
from ctxdeck.engine.locations import RunFiles
from tests.tui.driver import Driver

NOW = 1_790_000_000.0
"""What `clock.now()` gives under the `picture` fixture."""
ROOT = "/projects/shop"
STATUS = IndexStatus(
    state="ready",
    files=128,
    chunks=1432,
    vectors_pending=0,
    pid=4242,
    root=ROOT,
    branch="main",
    version="1",
    skipped=3,
    revision=1,
    progress=Progress(),
    vectors=1432,
    vector_state="ready",
    vector_note="",
    model="Xenova/all-MiniLM-L6-v2",
    watching="events",
    pause=None,
    error="",
    indexed_at=NOW - 200,
    languages=[
        LanguageCount("python", 84, 1010, 14200),
        LanguageCount("typescript", 31, 334, 5100),
        LanguageCount("markdown", 13, 88, 900),
    ],
    index_path="/state/projects/shop/index.db",
    log_path="/state/run/shop.log",
)
DEFAULTS = {
    "attach": STATUS,
    "index_status": STATUS,
    "memory_status": MemoryStatus([], 0, 0),
    "review_attention": Attention(),
}


class FixedEvents:
    def __init__(self):
        self.queue = queue.SimpleQueue()

    def __iter__(self):
        return iter(self.queue.get, None)

    def close(self):
        self.queue.put(None)


class FixedClient:
    """Stands in for `Client`. An answer is a result, a `(result, text)` pair, an `EngineError` to raise, or a
    function from the parameters to one of those."""

    def __init__(self, **answers):
        self.root = ROOT
        self.files = RunFiles(ROOT)
        self.answers = {**DEFAULTS, **answers}
        self.calls = []
        self._events = FixedEvents()

    def call(self, operation, params=None, /, **more):
        params = {**(params or {}), **more}
        self.calls.append((operation, params))
        answer = self.answers.get(operation, EngineError("unknown_operation", f"No fixed {operation}."))
        answer = answer(params) if callable(answer) else answer
        if isinstance(answer, EngineError):
            raise answer
        data, text = answer if isinstance(answer, tuple) else (answer, "")
        return Answer({"text": text, "data": msgspec.json.decode(msgspec.json.encode(data))})

    def events(self):
        return self._events

    def publish(self, kind, data=None):
        self._events.queue.put((kind, msgspec.to_builtins(data)))


class _Photographed(CtxdeckApp):
    def export_screenshot(self, **options):
        """Without the web fonts, so that opening a picture fetches nothing."""
        return re.sub(r"\s*@font-face \{.*?\}", "", super().export_screenshot(**options), flags=re.S)


def compare_picture(snap_compare, client, *keys, panes=PANES, start="index", size=(120, 36), interface=None):
    """Each key is pressed in turn. A list of keys is typed in one burst."""

    async def prepare(pilot):
        driver = Driver(pilot)
        await driver.started()
        for key in keys:
            await (driver.type(key) if isinstance(key, list) else driver.press(key))
        await driver.settle()

    app = _Photographed(client, panes, start=start, interface=interface)
    return snap_compare(app, terminal_size=size, run_before=prepare)
