"""The installed command, on a real pseudo-terminal."""

import base64
import json
import sys

import pytest

from ctxdeck.widgets.parts.desktop import editor_command
from tests.support.running import CTXDECK, ctxdeck
from tests.tui import shop as fixed
from tests.tui.driver import running
from tests.tui.terminal import Terminal

# What turns each mode on, and off: the alternate screen, a hidden cursor, mouse reports, bracketed paste.
MODES = [(b"?1049h", b"?1049l"), (b"?25l", b"?25h"), (b"?1000h", b"?1000l"), (b"?2004h", b"?2004l")]
MODES += [(b"[22;2t", b"[23;2t")]  # The title, saved and given back.


def test_search_edit_confirm_and_quit(own_shop, repo, tmp_path):
    editor, seen = tmp_path / "my editor.py", tmp_path / "arguments.json"
    editor.write_text(
        f"import json, sys\njson.dump(sys.argv[1:], open({str(seen)!r}, 'w'))\n"
        "open(sys.argv[-1], 'a').write('    # levied by ' + input('Who? ') + '\\n')\n"
    )
    environment = {"EDITOR": f"'{sys.executable}' '{editor}' --wait"}
    with Terminal([CTXDECK, repo / "shop"], env=environment) as terminal:
        terminal.sees("project@main", "● fresh")
        terminal.send("2sales tax levied")
        terminal.sees("shop/tax.py:1-3")
        terminal.send("\ry")
        terminal.until(lambda: b"]52;c;" + base64.b64encode(b"shop/tax.py:1") in terminal.output)
        terminal.send("e")
        terminal.sees("Who?")
        terminal.send("the crown\r")
        terminal.sees("levied by the crown", "● fresh")
        assert json.loads(seen.read_text()) == ["--wait", "+1", str(repo / "shop/tax.py")]

        own_shop.call("record_decision", decision="Round tax once", ask_owner=True, session="agent")
        terminal.sees("1 decision waiting")
        terminal.until(lambda: terminal.screen.title == "ctxdeck: 1 decision waiting")
        terminal.send("/\x1b4")
        terminal.sees("Round tax once")
        terminal.send("\r")
        terminal.sees("as your decision?")
        terminal.send("y")
        terminal.sees("0 decisions waiting")
        terminal.send("q")

        assert terminal.wait() == 0
        assert terminal.modes == terminal.modes_at_start
        for on, off in MODES:
            assert terminal.output.rindex(on) < terminal.output.rindex(off)
    assert own_shop.call("session_recall", topic="round tax").data["hits"][0]["by"] == "owner"


def test_it_ends_when_its_terminal_dies(own_shop, repo):
    with Terminal([CTXDECK, repo]) as terminal:
        terminal.sees("project@main")
        terminal.hang_up()
        assert terminal.process.wait(20) == 1


def test_without_a_terminal_it_says_so(repo):
    done = ctxdeck(repo)
    assert (done.returncode, done.stdout) == (1, "")
    assert "needs a terminal" in done.stderr
    assert ctxdeck(repo, "--project", repo).returncode == 2


@pytest.mark.parametrize(
    ("editor", "command"),
    [
        ("emacs -nw", ["emacs", "-nw", "+7", "/a {b}.py"]),
        ("/opt/bin/code --wait", ["/opt/bin/code", "--wait", "--goto", "/a {b}.py:7"]),
        ("hx", ["hx", "/a {b}.py:7"]),
    ],
)
def test_each_editor_is_told_the_line_in_its_own_way(editor, command):
    assert editor_command(editor, "/a {b}.py", 7) == command


async def test_an_editor_that_cannot_run_is_explained(monkeypatch):
    async with running(fixed.shop()) as ui:
        for editor, says in (
            ("", "Set $EDITOR"),
            ("no-such-editor", "was not found"),
            ("vi '", "not a command line"),
        ):
            monkeypatch.setenv("EDITOR", editor)
            await ui.press("e")
            await ui.is_told(says)


async def test_a_copy_reaches_the_system_clipboard_past_a_command_that_fails(monkeypatch, tmp_path):
    commands = (("PATH", "false"), ("PATH", f"tee {tmp_path / 'clipboard'}"))
    monkeypatch.setattr("ctxdeck.widgets.parts.desktop.CLIPBOARD_COMMANDS", commands)
    async with running(fixed.shop()) as ui:
        await ui.press("y")
        await ui.is_told("Copied README.md")
        assert (tmp_path / "clipboard").read_text() == "README.md"
