import functools
import time

import pytest

from ctxdeck.widgets.parts import clock
from tests.tui.fixed import NOW, compare_picture


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    """Keeps tests off the developer's own clipboard."""
    monkeypatch.setattr("ctxdeck.widgets.parts.desktop.CLIPBOARD_COMMANDS", ())


@pytest.fixture
def picture(snap_compare):
    """`assert picture(FixedClient(...), *keys, start=..., size=...)`, at a fixed time in UTC."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: NOW)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield functools.partial(compare_picture, snap_compare)
    time.tzset()
