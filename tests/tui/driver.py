"""Driving the UI as a user would, and reading what is on its screen."""

import asyncio
import contextlib
import time

from rich.cells import cell_len
from textual import events
from textual.keys import _character_to_key

from ctxdeck.app.tui.app import CtxdeckApp
from ctxdeck.app.tui.panes import PANES

PATIENCE_SECONDS = 60


class Driver:
    """Waits on conditions. `Pilot.press` waits for an idle CPU instead, which is slow on a busy machine."""

    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    @property
    def main(self):
        return self.app.screen_stack[1]

    @property
    def pane(self):
        return self.main.pane

    @property
    def text(self):
        """The screen, as plain lines."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def notices(self):
        return [notification.message for notification in self.app._notifications]

    def post(self, *keys):
        """Keys in one burst, as from a fast typist."""
        for key in keys:
            name = _character_to_key(key) if len(key) == 1 else key
            event = events.Key(name, key if len(key) == 1 else " " if key == "space" else None)
            event.set_sender(self.app)
            self.app.post_message(event)

    async def press(self, *keys):
        for key in keys:
            self.post(key)
            await self.settle()

    async def type(self, text):
        self.post(*text)
        await self.settle()

    async def click(self, text, times=1):
        """Click the first place where the screen shows this text."""
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.click_at(cell_len(line[: line.index(text)]), y, times)

    async def click_at(self, x, y, times=1):
        for kind in (events.MouseDown, events.MouseUp) * times:
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False).set_sender(self.app))
        await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    async def started(self):
        await self.until(lambda: len(self.app.screen_stack) > 1 and self.main.panes)
        await self.until(lambda: "◌ starting" not in self.text)
        await self.settle()

    async def settle(self):
        """Until no message is queued, no call is running and the screen is drawn."""
        await self.until(self._is_calm)

    async def until(self, condition):
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.002
        while True:
            await self._drain()
            assert not self.app.faults, self.app.faults
            if self.app._exception:
                raise self.app._exception
            if value := condition():
                return value
            assert time.monotonic() < deadline, f"the condition never held:\n{self.text}\n{self.notices}"
            await asyncio.sleep(pause := min(pause * 1.5, 0.05))

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def is_told(self, text):
        await self.until(lambda: any(text in notice for notice in self.notices))

    async def _drain(self):
        for _ in range(2):
            if self.app.screen_stack and not self.app._exit:
                await self.pilot._wait_for_screen()
                self.app.screen._on_timer_update()

    def _is_calm(self):
        if self.app._exit:
            return True
        screen = self.app.screen
        nodes = [self.app, *screen.walk_children(with_self=True)]
        queued = any(node.message_queue_size or node._next_callbacks for node in nodes)
        pending = screen._layout_required or screen._callbacks or screen._dirty_widgets
        reloading = any(pane.display and pane._outdated for pane in self.main.panes.values())
        return self.main.panes and not (queued or pending or reloading or self.app.link.busy)


@contextlib.asynccontextmanager
async def running(client, panes=PANES, *, start="index", size=(120, 36), interface=None, notifications=False):
    """The app, once its first pane has loaded."""
    app = CtxdeckApp(client, panes, start=start, interface=interface)
    async with app.run_test(size=size, notifications=notifications) as pilot:
        driver = Driver(pilot)
        await driver.started()
        yield driver
        assert not app.faults, app.faults
