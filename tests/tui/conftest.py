import functools
import time

import pytest
from textual._compositor import Compositor
from textual._context import active_app

from ctxdeck.widgets.parts import clock
from tests.memory.inprocess import InProcess
from tests.tui.fixed import NOW, compare_picture
from tests.tui.project import FILES


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    """Keeps tests off the developer's own clipboard."""
    monkeypatch.setattr("ctxdeck.widgets.parts.desktop.CLIPBOARD_COMMANDS", ())


@pytest.fixture(autouse=True)
def draw_on_demand(monkeypatch):
    """A test draws the screen when it reads it. The frames between, after the first, would go nowhere."""
    draw = Compositor.render_update

    def render_update(compositor, full=False, **options):
        if full or not active_app.get().drawn.is_set():
            return draw(compositor, full, **options)
        compositor._dirty_regions.clear()
        return None

    monkeypatch.setattr(Compositor, "render_update", render_update)


@pytest.fixture
def picture(snap_compare):
    """`assert picture(FixedClient(...), *keys, start=..., size=...)`, at a fixed time in UTC."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "now", lambda: NOW)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield functools.partial(compare_picture, snap_compare)
    time.tzset()


@pytest.fixture(scope="module")
def shop(shared_engine):
    """A client for an indexed project that the test does not change."""
    return shared_engine(FILES)[1]


@pytest.fixture
def own_shop(repo, client):
    """The same project with an engine of its own, not yet started."""
    for path, content in FILES.items():
        repo.write(path, content)
    return client


@pytest.fixture
def quick_shop(own_shop, repo):
    """The same again, with the engine inside the test's process, which spares the start of one."""
    with InProcess(repo) as engine:
        yield engine
