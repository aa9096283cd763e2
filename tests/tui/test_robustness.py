"""Whatever the text, and whatever the user presses."""

import os
import random
import re

import pytest
from rich.cells import cell_len
from textual import events

from ctxdeck.app.tui.app import CtxdeckApp
from ctxdeck.widgets.memory.dialogs import Review
from ctxdeck.widgets.parts.dialogs import Confirm
from ctxdeck.widgets.parts.keys import DEFAULT_KEYS
from tests.tui import manual
from tests.tui.driver import running

HOSTILE = "a[/b] [bold]list[int] \x1b]0;title\x07\x1b[2J\x9b1m 日本語🙂 \u202eend"
SHOWN = r"a[/b] [bold]list[int] \x1b]0;title"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
WALKS = int(os.environ.get("TUI_WALKS", 1))
SIZES = [(170, 32), (100, 24), (80, 24), (60, 24), (40, 12), (12, 5)]
STEPS_PER_PANE = 22


def assert_plain(ui):
    assert not CONTROLS.search(ui.text)
    assert {cell_len(line) for line in ui.text.split("\n")} == {ui.app.size.width}


def act_as_agent(client, repo):
    def call(operation, **params):
        return client.call(operation, params, session="s1").data

    call("report_session_start", client=f"[/x]\x1b[1m{'界' * 40}", model=HOSTILE)
    call("report_prompt", prompt=HOSTILE + "\nline two " * 500)
    call("report_tool_call", tool="[red]", arguments={"command": HOSTILE}, output="x" * 50_000 + HOSTILE)
    call("context_search", query="tax")
    call("record_decision", decision=HOSTILE, reason=HOSTILE, anchors=["shop/tax.py"], ask_owner=True)
    for number in range(6):
        call("record_decision", decision=f"Rule {'abcdef'[number] * 9} holds for {number}", ask_owner=True)
    repo.write("[b]\x1b[31m日本.py", f"def needle(x):\n    return {HOSTILE!r}  # 2{HOSTILE}\n".encode())
    call("report_tool_call", tool="Bash", arguments={"command": HOSTILE})
    call("report_turn_end", reply=HOSTILE)


@pytest.fixture
def hostile(quick_shop, repo):
    repo.write("[b]\x1b[31m日本.py", f"def needle():\n    return {HOSTILE!r}  # {HOSTILE}\n".encode())
    repo.write("long.md", ("needle\n" + "short line\n" * 900 + "wide 語 " * 900 + "needle\n").encode())
    repo.commit().git("checkout", "--quiet", "-b", "a/b]語")
    quick_shop.call("reindex")
    act_as_agent(quick_shop, repo)
    return quick_shop


async def test_markup_escapes_and_wide_characters_show_as_plain_text(hostile):
    async with running(hostile, size=(170, 26)) as ui:
        await ui.sees(r"[b]\x1b[31m日本.py", SHOWN, "a/b]語")
        assert_plain(ui)
        await ui.type("2needle")
        for keys in ([], ["ctrl+t"], ["ctrl+t", "down"], ["enter", "k", "o"], ["c"]):
            await ui.press(*keys)
            assert_plain(ui)
        ui.app.post_message(events.Paste(f"{HOSTILE}\n  second line"))
        await ui.sees(SHOWN, "end second line")
        await ui.press("escape")
        for key in "03456":
            await ui.press(key)
            await ui.sees("a[/b] [bold]list" if key != "5" else "Net")
            for then in ("enter", "enter", "escape", "escape"):
                assert_plain(ui)
                await ui.press(then)


@pytest.mark.parametrize("seed", range(WALKS))
async def test_a_random_walk_raises_nothing_and_confirms_only_in_the_dialog(hostile, seed, monkeypatch):
    """Set TUI_WALKS for more seeds."""
    chance = random.Random(seed)
    list(manual.node_classes())
    # The walk may press anything, so quitting and restarting do nothing here.
    monkeypatch.setattr(CtxdeckApp, "action_quit", lambda app: None)
    monkeypatch.setattr(hostile, "stop", lambda: None, raising=False)
    keys = sorted({key for each in DEFAULT_KEYS.values() for key in each.split(",")})
    keys += ["escape"] * 10 + ["enter"] * 10 + [*"tax", *"yyy"]

    def confirmed():
        memories = hostile.call("list_memories", only="owner").data["memories"]
        return {memory["id"] for memory in memories}

    async with running(hostile, size=(80, 24)) as ui:
        owned, panes = confirmed(), list(ui.main.specs.values())
        for step in range(STEPS_PER_PANE * len(panes)):
            dialog, roll = type(ui.app.screen), chance.random()
            if step % STEPS_PER_PANE == 0:
                spec = panes[step // STEPS_PER_PANE]
                await ui.type(["escape"] * 4)
                await ui.press(spec.key)
                assert (ui.main.current, ui.app.screen) == (spec.name, ui.main)
            elif roll < 0.05:
                await ui.resize(*chance.choice(SIZES))
            elif roll < 0.2:
                width, height = ui.app.size
                await ui.click_at(
                    chance.randrange(width), chance.randrange(height), times=chance.choice((1, 2))
                )
            else:
                await ui.press(chance.choice(keys))
            before, owned = owned, confirmed()
            assert owned <= before or dialog in (Review, Confirm)
            assert not CONTROLS.search(ui.text)
