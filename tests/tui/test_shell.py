import asyncio
import os
import signal
from pathlib import Path

import pytest

from ctxdeck.app.tui import monitor
from ctxdeck.engine.api.settings import Interface
from ctxdeck.engine.client import Client
from ctxdeck.widgets.parts import link
from tests.support.repos import Repo
from tests.support.running import kill, wait_until
from tests.tui import shop as fixed
from tests.tui.driver import running


async def test_keys_typed_in_a_burst_land_where_the_typist_meant():
    async with running(fixed.shop()) as ui:
        await ui.type([*"2q1 [b]/X?x", "backspace", "!", "escape", *"1/readme"])
        assert ui.main.panes["search"].question.box.value == "q1 [b]/X?!"
        assert (ui.main.current, ui.pane.box.value) == ("index", "readme")


@pytest.mark.parametrize("keys", [["2"], ["?"], ["ctrl+p"], ["X"]])
async def test_ctrl_q_quits_from_anywhere(keys):
    async with running(fixed.shop(), interface=Interface(keys={"filter": "ctrl+q"})) as ui:
        await ui.press(*keys, "ctrl+q")
        assert ui.app.return_code == 0


async def test_a_remapped_key_works_and_is_shown():
    async with running(
        fixed.shop(), interface=Interface(keys={"copy": "c, ctrl+l", "pane_search": "S"})
    ) as ui:
        await ui.sees("c copy", "S Search")
        await ui.press("y", "2")
        assert (ui.app.clipboard, ui.main.current) == ("", "index")
        await ui.press("c", "?")
        assert ui.app.clipboard == "README.md"
        await ui.sees("c ctrl+l")
        await ui.press("escape", "S")
        assert ui.main.current == "search"


async def test_interface_settings_that_cannot_work_are_reported():
    interface = Interface("ctxdeck-lihgt", {"cpy": "c", "edit": "j", "quit": ","})
    async with running(fixed.shop(), interface=interface) as ui:
        for warning in (
            "`ctxdeck-light`",
            "no binding `cpy`",
            "`edit` and `down` are both on j",
            "names no key",
        ):
            await ui.is_told(warning)


async def test_the_mouse_reaches_tabs_rows_and_the_footer():
    async with running(fixed.shop()) as ui:
        await ui.click("coupons.py")
        await ui.click("y copy")
        assert ui.app.clipboard == "shop/coupons.py"
        await ui.click("2 Search")
        await ui.click("Text ")
        await ui.sees("Exact text")


async def test_a_panel_fills_the_screen_and_keeps_its_keys():
    async with running(fixed.shop(), start="search", size=(80, 24)) as ui:
        await ui.type([*"tax", "enter"])
        await ui.press("enter", "f")
        assert ui.pane.details.code.outer_size == (80, 22)
        await ui.sees("shop@main")
        await ui.press("v", "v")
        await ui.sees("Close in meaning")
        await ui.press("escape")
        await ui.sees("Hits")


async def test_a_view_hears_of_its_new_size_even_if_a_size_was_asked_for_first():
    async with running(fixed.shop()) as ui:
        ui.pane.summary.styles.width = 70
        ui.main._compositor.reflow_visible(ui.main, ui.main.size)
        ui.pane._clear_arrangement_cache()
        assert ui.main._compositor.full_map[ui.pane.summary].region.width == 70
        await ui.settle()
        assert "━" * 24 in ui.pane.summary.text.plain


async def test_a_burst_of_escapes_stops_at_the_hits():
    async with running(fixed.shop(), start="search") as ui:
        await ui.type([*"tax", "enter"])
        await ui.press("o")
        await ui.type(["escape", "escape"])
        assert ui.app.focused is ui.pane.results


async def test_a_bug_in_a_pane_is_logged_and_the_app_stays_up(monkeypatch):
    client = fixed.shop()
    os.makedirs(client.files.folder)
    async with running(client) as ui:
        monkeypatch.setattr(ui.pane, "_list", lambda cursor: 1 / 0)
        ui.post("s", "/", "a")
        await asyncio.to_thread(wait_until, lambda: len(ui.app.faults) == 2)
        ui.app.faults.clear()
        await ui.is_told("Internal error (ZeroDivisionError)")
        assert "1 / 0" in Path(client.files.log).read_text()
        await ui.press("escape", "j", "y")
        assert ui.app.clipboard == "shop/cart.py"


async def test_the_palette_runs_actions_and_jumps(shop):
    async with running(shop) as ui:
        await ui.type(["ctrl+p", *"search: next mode", "enter"])
        await ui.sees("Words of a name")
        await ui.type(["ctrl+p", *"file: refunds", "enter"])
        await ui.sees("Give the money back")
        await ui.type(["ctrl+p", *"indexer.non_git", "enter"])
        await ui.sees("Index folders outside git")


async def test_a_theme_is_previewed_and_remembered(quick_shop):
    async with running(quick_shop) as ui:
        await ui.press("T", "down")
        assert ui.app.theme == "ctxdeck-light"
        await ui.press("escape")
        assert ui.app.theme == "ctxdeck-dark"
        await ui.press("T", "down", "enter")
        assert quick_shop.call("settings").data["settings"]["ui"]["theme"] == "ctxdeck-light"


async def test_switching_project(own_shop, tmp_path):
    blog = Client(Repo(tmp_path / "blog", {"posts.py": "def publish(): ...\n"}))
    blog.call("reindex")
    blog.call("record_decision", decision="Publish on Mondays", session="s", origin={"client": "codex"})
    async with running(own_shop) as ui:
        await ui.sees("shop/cart.py", "● fresh")
        await ui.press("P")
        await ui.sees("blog  ● codex  1 waiting")
        await ui.press("enter")
        await ui.sees("blog@main", "posts.py")
        await ui.type(["P"])
        await ui.press("enter")
        await ui.sees("project@main", "shop/cart.py")


async def test_a_killed_or_frozen_engine_is_replaced_and_the_place_is_kept(own_shop, repo, monkeypatch):
    monkeypatch.setattr(link, "SLOW_SECONDS", 0.2)
    monkeypatch.setattr(monitor, "PING_SECONDS", 0.2)
    own_shop.call("reindex")
    async with running(own_shop, start="search") as ui:
        await ui.type([*"tax", "enter"])
        await ui.press("j")
        place = ui.pane.results.row.place
        kill(own_shop.call("index_status").data["pid"])
        await ui.sees("✗ engine down")
        await ui.is_told("has been restarted")
        await ui.sees("● fresh")
        await ui.settle()
        assert (ui.pane.question.text, ui.pane.results.row.place) == ("tax", place)

        frozen = own_shop.call("index_status").data["pid"]
        os.kill(frozen, signal.SIGSTOP)
        ui.post("r")
        await ui.sees("✗ not answering")
        ui.post("!")
        await ui.is_told("Stopping the engine")
        os.kill(frozen, signal.SIGCONT)
        await ui.until(lambda: ui.main.query_one("StatusLine").overview.index.pid != frozen)
        repo.write("levy.py", "def tax_tax(): ...\n")
        await ui.sees("● fresh", "levy.py")


async def test_broken_settings_are_shown_until_they_are_mended(own_shop, configure, monkeypatch):
    monkeypatch.setattr(monitor, "RETRY_SECONDS", 0.1)
    configure("[retrieval\n")
    async with running(own_shop) as ui:
        await ui.sees("✗ bad settings", "Cannot use the settings")
        configure("")
        await ui.sees("● fresh", "shop/cart.py")


async def test_notifications_that_have_gone_leave_no_gap():
    async def row_of_a_new_one():
        ui.app.clear_notifications()
        await ui.until(lambda: not ui.main.query("Toast"))
        ui.app.notify("Hello there")
        await ui.sees("Hello there")
        await ui.settle()
        return ui.main.query_one("Toast").region.y

    async with running(fixed.shop(), notifications=True) as ui:
        assert await row_of_a_new_one() == await row_of_a_new_one()
